#pragma once

#include <random>

#include "collectors/cpu/retrace.h"
#include "collectors/cpu/stops.h"

namespace rafter::sampling {

// Looks closely at one thread at a time: it stops it twice, and works out what ran in between.
class Observer {
 public:
  explicit Observer(Stops& stops);

  // Adds to the evidence. `stands_for_ns` is as in Observation.
  void observe(ThreadId id, double stands_for_ns);

 private:
  // What the last look at a thread tells of the next.
  struct Habit {
    // A page must be read at the first stop, as the thread will find it. A few are remembered, and
    // for more the emulation runs ahead with this much effort.
    std::vector<std::uint64_t> pages;
    std::uint64_t look_ahead = 0;
    bool is_costly = false;  // To emulate, so its windows are short.
    bool eludes = false;     // It could not be retraced.
  };

  static void learn(Habit& habit, const Route& route, std::span<const std::uint64_t> new_pages);
  void keep(Observation observation, AddressSpace& space, const std::vector<Passage>& passages);

  Stops* stops_;
  bool has_counter_;
  std::map<ThreadId, Habit> habits_;
  std::minstd_rand random_;
  std::uint64_t looks_ = 0, keep_every_ = 1, parts_ = 0;
};

}  // namespace rafter::sampling
