#pragma once

#include <filesystem>
#include <string>

#include "core/model/ptx.h"

namespace rafter {

inline constexpr std::uintmax_t kMaxPtxBytes = std::uintmax_t{1} << 30;

// Both take time in proportion to the text, and throw a usage Error that names the line.
PtxFile parse_ptx(std::string text);
PtxFile load_ptx(const std::filesystem::path& path);

}  // namespace rafter
