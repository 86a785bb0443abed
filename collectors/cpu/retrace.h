#pragma once

// Finds what a thread ran between two stops, by emulating only its integer instructions from the
// first until the registers and the stack are those of the second.

#include "collectors/cpu/translation.h"

namespace rafter::sampling {

// A stopped thread.
struct Moment {
  Registers registers;
  Snapshot memory;
};

enum class Ending : std::uint8_t {
  arrived,
  ambiguous,  // It passes through the second stop's state more than once.
  lost,       // It could not follow a branch, or ran out of its limits.
};

struct Limits {
  std::uint64_t effort = 0;  // Steps and blocks.
  double instructions = 0;   // More cannot have run between the stops.
  bool thorough = false;     // Whether to look far for a second arrival.
};

struct Route {
  Ending ending = Ending::lost;
  // Up to the second stop if it arrived, and else as far as the emulation could tell.
  std::vector<Passage> passages;
  std::uint64_t effort = 0, effort_to_arrive = 0;
  std::size_t pages = 0;  // In the first stop's snapshot by then.
};

// With no `to`, it only runs ahead.
Route retrace(Code& code, Moment& from, Moment* to, const Limits& limits);

}  // namespace rafter::sampling
