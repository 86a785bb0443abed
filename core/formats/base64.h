#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rafter {

std::string to_base64(std::string_view bytes);
// Unset if it is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace rafter
