#pragma once

// Where an entry stands under a report's roofs.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/entry.h"
#include "core/model/roof.h"

namespace rafter {

// Unknown unless the entry is right and has both its work and its time.
std::optional<double> flops_per_second(const Entry& entry);
std::optional<double> bytes_per_second(const Entry& entry);

// What was counted at the level that a memory roof is named after.
std::optional<double> bytes_at(const Entry& entry, std::string_view level);

// Each memory level's roof, which is its best pattern's, and every compute roof, in their order.
std::vector<const Roof*> top_roofs(std::span<const Roof> roofs);

// The pointers are into the roofs that place() was given.
struct Placement {
  const Roof* compute =
      nullptr;                   // Of its own precision, unit and threads. Null if it has no FLOPs.
  const Roof* memory = nullptr;  // Of the level that its data lives in, or the busiest counted one.
  const Roof* spill = nullptr;   // The next level, if the data is only partly cached.
  const Roof* limit = nullptr;   // The lower of `compute` and `memory` at its intensity.
  double of_compute = 0, of_memory = 0;  // The shares of those two roofs that it reaches.
  double fraction = 0;                   // Of `limit`. Above 1 where the entry beats its roof.
  // How many times faster it could be, by its own access pattern where that is known.
  double headroom = 0;
};

// Unknown unless the entry has a rate and both kinds of roof.
std::optional<Placement> place(const Entry& entry, std::span<const Roof> roofs);

// Sets the entry's roof_fraction, or clears it if it has no placement.
void set_roof_fraction(Entry& entry, std::span<const Roof> roofs);

// The compute roof of the type that most of the entry's work is in, or null.
const Roof* compute_roof(const Entry& entry, std::span<const Roof> roofs);

// "avx2 f32", "tensor f16", "DRAM".
std::string roof_label(const Roof& roof);

// "258 GFLOP/s", "1.90 POP/s", "40.0 GB/s": `value` in the roof's unit.
std::string format_roof_value(const Roof& roof, double value);

// One or two plain sentences on what limits the entry.
std::string explain(const Entry& entry, const Placement& placement);

}  // namespace rafter
