#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace rafter::cpu {

// What the kernel and the process's cgroups, of version 1 or 2, allow it.
struct Limits {
  std::optional<double> cpu_quota;  // In CPUs.
  std::uint64_t memory_bytes = 0;   // The machine's.
  std::uint64_t free_bytes = 0;     // What it can take without swapping or being killed.
};

// `root` is where /proc and /sys are.
Limits read_limits(const std::filesystem::path& root = "/");

}  // namespace rafter::cpu
