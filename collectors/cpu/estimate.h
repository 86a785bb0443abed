#pragma once

// What the observations say of one function, where they say enough.

#include <span>

#include "collectors/cpu/evidence.h"

namespace rafter::sampling {

// One observation, as far as it concerns a function.
struct Sighting {
  const Observation* of = nullptr;
  Work work;  // Done in the function.
  bool starts = false, ends = false;
  std::optional<std::size_t> phase;  // If it stayed in one.
};

struct Estimate {
  std::optional<Work> mix;  // Only its proportions mean anything.
  std::optional<double> intensity;
  // For each nanosecond of one thread.
  std::optional<double> flop_rate, byte_rate;
  std::optional<double> margin;  // Half of the FLOP rate's 95% interval, as a share of it.
  std::string gap;               // Why the rates are unknown.
};

// What all of the function's samples say.
struct Census {
  double samples = 0;
  // The shares of its time at instructions that any sighting ran, and that a retraced one did.
  double seen = 0, retraced = 0;
  std::vector<double> phases;  // The share of each of its main loops.
};

// The sightings are in order of time.
Estimate estimate(std::span<const Sighting> sightings, const Census& census);

}  // namespace rafter::sampling
