#include "core/measure/plateaus.h"

#include <algorithm>
#include <cmath>

namespace rafter {
namespace {

// Less than this above DRAM is noise.
constexpr double kLeastGain = 1.08;

double top_rate(std::span<const SweepPoint> sweep) {
  return std::ranges::max(sweep, {}, &SweepPoint::bytes_per_second).bytes_per_second;
}

}  // namespace

bool shows_cache(std::span<const SweepPoint> sweep) {
  return top_rate(sweep) >= kLeastGain * sweep.back().bytes_per_second;
}

std::uint64_t last_cache_bytes(std::span<const SweepPoint> sweep) {
  const double dram = sweep.back().bytes_per_second;
  const double gain = kLeastGain * dram;
  const double knee = std::max(std::sqrt(top_rate(sweep) * dram), gain);
  std::uint64_t bytes = sweep.front().bytes;
  for (const auto& point : sweep) {
    if (point.bytes_per_second >= knee) bytes = std::max(bytes, point.bytes);
    // A cache's edge can be gradual. Every size that still gains must count as partly cached.
    if (point.bytes_per_second >= gain) bytes = std::max(bytes, point.bytes / (kPartlyCached - 1));
  }
  return bytes;
}

std::uint64_t dram_probe_bytes(std::uint64_t cache_bytes) {
  // Caches that resist streaming keep their fill of any array: at five times its size, a Xeon's
  // still adds a third to the rate. Past 2 GiB the time of a pass matters more.
  constexpr std::uint64_t kMiB = 1 << 20;
  return std::max(std::clamp(16 * cache_bytes, 256 * kMiB, 2048 * kMiB), 8 * cache_bytes);
}

std::vector<std::uint64_t> probe_sizes(std::uint64_t cache_bytes, std::uint64_t previous_bytes) {
  const std::uint64_t largest = std::max(cache_bytes / 2, 2 * previous_bytes);
  const std::uint64_t smallest =
      previous_bytes == 0 ? largest / 2 : std::min(kPartlyCached * previous_bytes, largest);
  if (smallest == largest) return {largest};
  return {smallest, largest};
}

}  // namespace rafter
