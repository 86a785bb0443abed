#pragma once

// Backends over a range of sizes, and where one overtakes another.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/model/entry.h"

namespace rafter {

enum class Timing : std::uint8_t { kernel, with_transfers };

// Unknown unless the entry is right. Data in the host's memory needs no transfer.
std::optional<double> time_of(const Entry& entry, Timing timing);

// One backend's quickest entry at each size of one kernel, the least work first.
using Sweep = std::vector<std::size_t>;
// Those of two sizes or more.
std::vector<Sweep> find_sweeps(std::span<const Entry> entries);

// How a backend stands against a rival over the sizes that both ran.
struct Lead {
  std::optional<std::size_t> from;  // Its entry from which it is the quicker at every size.
  bool throughout = false;
};

struct Crossover {
  std::size_t entry, rival;  // The two at their largest common size.
  Lead kernel, with_transfers;
};

// The pairs in which a backend is over 5% behind at one size and ends that far ahead, by either
// time.
std::vector<Crossover> find_crossovers(std::span<const Entry> entries);

}  // namespace rafter
