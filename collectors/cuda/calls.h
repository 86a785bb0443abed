#pragma once

// The program's calls of the CUDA runtime and driver: which are recorded, and what is done round
// them.

#include <functional>

namespace rafter::collector {

// Throws if CUPTI refuses. `idle` is called whenever the program has just waited for the GPU.
void watch_calls(std::function<void()> idle);

// Whether this thread is in a callback, or in a launch that is being counted.
bool is_inside_collector();

// While one lives, the calls that this thread makes are the collector's and not the program's.
class OwnCalls {
 public:
  OwnCalls();
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls();
};

}  // namespace rafter::collector
