#pragma once

// The one aggregator: all of a program's times come from its timeline, through these.

#include <span>

#include "core/analysis/phases.h"
#include "core/model/entry.h"
#include "core/model/profile.h"

namespace rafter {

// Gives the entries that the timeline's labels point to their launches and times. A median is of
// the launches that ran as the program launched them, or of the counted ones if there are no
// others.
void time_entries(std::span<Entry> entries, const Timeline& timeline);

// Each entry's time in the steady state. Without steady steps, every launch counts.
std::vector<double> steady_times(const Timeline& timeline, const Phases& phases,
                                 std::size_t entries);

// `entries` have their times, and `steady_ns` are their steady_times().
Summary summarise(const Timeline& timeline, const Phases& phases, std::span<const Entry> entries,
                  std::span<const double> steady_ns);

// Whether both its FLOPs and its traffic are known.
inline bool is_counted(const Entry& entry) {
  return entry.flops && (entry.bytes.dram || entry.bytes.core);
}

}  // namespace rafter
