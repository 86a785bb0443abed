#pragma once

#include <cuda.h>
#include <fmt/core.h>

#include <string>

namespace rafter::cuda {

// As nvidia-smi writes it.
inline std::string uuid_text(const CUuuid& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", dash ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

}  // namespace rafter::cuda
