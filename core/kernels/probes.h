#pragma once

// The operations that measure roofs. They are checked like the catalogue's.

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/kernels/operation.h"

namespace rafter {

inline constexpr std::string_view kPeakProbe = "probe_peak";

// (rounds, total). Does `rounds` units of arithmetic in registers, and adds to total[0] the number
// of operations that its accumulators show. That must be `operations`, the count that it declared.
Problem peak_problem(std::uint64_t rounds, double operations);

// The pattern of a memory probe: "probe_read" and so on.
std::optional<Pattern> probe_pattern(std::string_view op);

// Each of a memory probe's arrays has a slab for each thread, so that a thread's data stays in its
// own caches and on its own memory node whatever the size.
struct Slabs {
  std::uint64_t elements;  // f32 in each slab, a multiple of kSlabGranule.
  std::uint64_t count;
  std::uint64_t pitch;  // Elements from one slab to the next.
};
inline constexpr std::uint64_t kSlabGranule = 256;

// (elements, count, pitch, passes, s, arrays...). Each pass does
//   read (x, total): loads x; the call adds the sum of x to total[0], an f64, once
//   copy (x, y): y = x
//   triad (b, c, a): a = b + s c
//   update (x): x = x + s
// The buffers and reference hold for slabs with no gap between them.
Problem stream_problem(Pattern pattern, const Slabs& slabs, std::uint64_t passes);

// How many f32 arrays the pattern has.
std::uint64_t array_count(Pattern pattern);

}  // namespace rafter
