#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rafter {

// Quoted so that bash gives back the same bytes. The result is one line of UTF-8.
std::string shell_word(std::string_view word);
std::string shell_line(std::span<const std::string> words);

// Undoes quotes and backslashes as a shell does, and expands nothing. Throws a usage Error for a
// quote that is not closed.
std::vector<std::string> split_shell_line(std::string_view line);

}  // namespace rafter
