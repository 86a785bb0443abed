#pragma once

#include <string_view>

#include "core/model/ptx.h"

namespace rafter::ptx {

// `opcode` has its modifiers: "ld.global.nc.v4.f32".
PtxKind kind_of(std::string_view opcode);

// The bytes of a declaration's ".f32", ".b8" or ".f16x2", or 0 for a word that is no type.
std::uint64_t bytes_of_type(std::string_view word);

}  // namespace rafter::ptx
