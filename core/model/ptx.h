#pragma once

// What can be told of a kernel from its PTX, without running it.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/entry.h"
#include "core/model/enum_names.h"

namespace rafter {

// Each instruction is of exactly one kind.
enum class PtxKind : std::uint8_t {
  ld_global,
  st_global,
  ld_shared,
  st_shared,
  bar_sync,
  mma,
  cp_async,
  cp_async_commit,
  cp_async_wait,
  fma,
  arith_other,
  mov,
  cvt,
  branches,
  setp,
  other,
};
constexpr auto enum_names(PtxKind) {
  return name_list("ld_global", "st_global", "ld_shared", "st_shared", "bar_sync", "mma",
                   "cp_async", "cp_async_commit", "cp_async_wait", "fma", "arith_other", "mov",
                   "cvt", "branches", "setp", "other");
}

// Virtual registers, by the letters of their names.
enum class PtxRegister : std::uint8_t { r, rd, f, fd, p, h, hb, other };
constexpr auto enum_names(PtxRegister) {
  return name_list("r", "rd", "f", "fd", "p", "h", "hb", "other");
}

struct PtxKernel {
  std::string name;
  std::size_t line = 0;
  std::size_t first_byte = 0, end_byte = 0;  // Of its text.
  std::uint64_t total_instructions = 0;
  std::array<std::uint64_t, enum_names(PtxKind{}).size()> instructions{};
  std::array<std::uint64_t, enum_names(PtxRegister{}).size()> registers{};
  std::uint64_t shared_bytes = 0;
  bool dynamic_shared = false;
  Shape block;  // If it demands or bounds one.

  // From ptxas. `launch` has the real registers, and the occupancy that they allow.
  KernelLaunch launch;
  std::optional<std::uint64_t> spill_store_bytes, spill_load_bytes;
};

struct PtxFile {
  std::string path, text;
  std::string version, target;
  bool debug = false;
  std::vector<PtxKernel> kernels;
};

}  // namespace rafter
