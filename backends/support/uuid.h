#pragma once

#include <fmt/core.h>

#include <span>
#include <string>

namespace rafter::plugin {

// A GPU's UUID as nvidia-smi writes it. Backends that agree on it take the same lock.
template <class Byte>
std::string uuid_text(std::span<Byte, 16> uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", dash ? "-" : "", static_cast<unsigned char>(uuid[i]));
  }
  return text;
}

}  // namespace rafter::plugin
