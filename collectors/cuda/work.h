#pragma once

// Launches, sorted by how sure it is that they do the same work: a shape has kins, and a kin has
// works. Scalar arguments tell kins apart, and structs tell works apart. Structs often hold padding
// that changes from launch to launch, so a work is counted on its own only if its time stands out.

#include <atomic>
#include <bitset>
#include <cstdint>
#include <vector>

#include "core/formats/recording/records.h"

namespace rafter::collector {

// Metrics by their position in a chip's MetricList.
inline constexpr std::size_t kMostMetrics = 160;
using MetricSet = std::bitset<kMostMetrics>;

struct Kin;
struct Work;

// What is still to be counted of a kin, or of a work on its own.
struct Need {
  MetricSet missing;
  std::uint64_t launches = 0;
  bool replayed = false;
  std::vector<const Work*> sources;  // Those whose launches have served it.
};

// How much counting a shape has had.
struct Quota {
  unsigned needs = 0;
  unsigned unrepeated = 0;  // Those that were counted at their first launch.
  // Stands for all further first launches, in case some argument never repeats.
  Need* strangers = nullptr;
  Kin* first = nullptr;
};

struct Kin {
  Quota* quota = nullptr;
  // The Counter's own.
  std::uint64_t launches = 0;
  Need* need = nullptr;
  std::vector<const Work*> exemplars;  // One for each time that its works take.
};

// What all launches of a kernel share.
struct Nature {
  std::uint32_t traits = 0;
  bool chosen = false;  // The filter matches it.
  bool communicates = false;
  bool holds_stream = false;  // It waits for the host to queue what is to be timed.
};

struct Work {
  spool::Id id = 0;
  Nature nature;
  bool countable = false;
  bool reaches_host = false;  // It has a pointer to pinned memory, where it may wait for a flag.
  Kin* kin = nullptr;
  Need* need = nullptr;  // Set once it is singled out.

  spool::Time counted_ns = 0;  // A launch can take half as long again under counters.

  // Of its other launches, which the trace gives some time later.
  std::atomic<std::uint64_t> timed = 0;
  std::atomic<spool::Time> shortest_ns = 0;

  void note_time(spool::Time duration_ns) {
    if (timed == 0 || duration_ns < shortest_ns) shortest_ns = duration_ns;
    ++timed;
  }
};

}  // namespace rafter::collector
