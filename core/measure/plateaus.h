#pragma once

// Where the cache levels lie, and so which sizes measure each.

#include <cstdint>
#include <span>
#include <vector>

namespace rafter {

// Data up to this many times a cache's size still gains from it.
inline constexpr std::uint64_t kPartlyCached = 4;

struct SweepPoint {
  std::uint64_t bytes;
  double bytes_per_second;
};

// The effective size of the last cache, from read rates at rising sizes that begin inside it and
// end in DRAM. Virtual machines misreport that size, and neighbours take their share of it.
std::uint64_t last_cache_bytes(std::span<const SweepPoint> sweep);

// Whether any size of such a sweep is faster than its last by more than noise.
bool shows_cache(std::span<const SweepPoint> sweep);

// A size at which the last cache hardly helps.
std::uint64_t dram_probe_bytes(std::uint64_t cache_bytes);

// Sizes that fit well in a cache and gain nothing from the one before, which may be 0.
std::vector<std::uint64_t> probe_sizes(std::uint64_t cache_bytes, std::uint64_t previous_bytes);

}  // namespace rafter
