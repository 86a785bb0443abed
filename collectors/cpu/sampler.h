#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "collectors/cpu/evidence.h"

namespace rafter::sampling {

// Samples a child of the calling thread and all that it starts, from a thread of its own.
class Sampler {
 public:
  struct Job {
    pid_t child = 0;
    bool from_birth = true;  // Or else the CPU time that it has had so far is left out.
    unsigned cores = 1;      // That it may use.
    // Asked every few milliseconds, on the sampler's thread. The sampling ends once it holds.
    std::function<bool()> is_unwanted = [] { return false; };
  };

  // From here on, the calling thread blocks SIGCHLD.
  explicit Sampler(const Job& job);

  // Ends the sampling. Call it once.
  Evidence finish();

 private:
  std::atomic<bool> finishing_ = false;
  std::promise<Evidence> evidence_;
  std::jthread thread_;
};

}  // namespace rafter::sampling
