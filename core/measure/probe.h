#pragma once

// Running one roof probe: checked first, sized by time, then judged by its best call.

#include <cstdint>
#include <optional>

#include "core/kernels/probes.h"
#include "core/measure/session.h"

namespace rafter {

// The probe's operations per second. `rounds` starts at 1 and keeps the calibrated count.
// Throws if its accumulators do not show the work that it declares.
double probe_compute(const Session& session, const Variant& variant, std::uint64_t& rounds);

// Throws if a memory probe does not move the data that its pattern says.
void check_memory_probe(const Session& session, const Variant& variant, std::uint64_t slabs);

// A memory probe at one size.
struct StreamRun {
  Variant variant;
  std::uint64_t bytes;       // Roughly its working set.
  bool cached = true;        // Its data needs a pass to get into the cache.
  bool in_place = false;     // A triad that writes over its first input: an axpy.
  std::uint64_t passes = 1;  // Kept from its calibration.
};

// The memory that a session's memory probes share, so that it is mapped and filled only once.
class Arena {
 public:
  // `slabs` is the number of threads, or 1. A working set can be up to `bytes`.
  Arena(const Session& session, std::uint64_t slabs, std::uint64_t bytes);

  struct Rate {
    double bytes_per_second;
    std::uint64_t working_set_bytes;
  };
  Rate probe(StreamRun& run) const;

 private:
  const Session* session_;
  std::uint64_t slabs_;
  std::uint64_t pitch_bytes_;
  Buffer data_, total_;
};

}  // namespace rafter
