#pragma once

#include <fmt/core.h>
#include <xxhash.h>

#include <string>
#include <string_view>

namespace rafter {

// 64 bits in hex, the same on every machine and in every release.
inline std::string hash_text(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

}  // namespace rafter
