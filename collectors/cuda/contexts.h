#pragma once

// A Counter for each of the program's contexts, and what they must know of the whole process.

#include <atomic>
#include <functional>
#include <shared_mutex>

#include "collectors/cuda/counter.h"
#include "collectors/cuda/vendor.h"

namespace rafter::collector {

struct Hazards {
  // Other devices or processes can write this one's memory, or are waited for.
  std::atomic<bool> has_peers = false;
  // Host threads can write memory that kernels can.
  std::atomic<bool> shares_host_memory = false;
  // Threads that have called CUDA. One can copy to memory that a replay then restores.
  std::atomic<int> callers = 0;
  // Kernels can launch graphs, which they can do only from within one.
  std::atomic<bool> launches_from_device = false;
  // Shared while a graph is taken apart, which a capture that begins must wait for.
  std::shared_mutex taking_apart;
  // Streams that are being captured into graphs. Waiting for a context would spoil those.
  std::atomic<int> capturing_streams = 0;
  // An autotuner is timing kernels, and would choose others if they were counted.
  std::atomic<bool> stream_is_held = false;
};
Hazards& hazards();

// The name of the collector's and CUPTI's threads.
inline constexpr const char* kThreadName = "rafter";

// It lives for ever. Null if counters are off.
Counter* counter_of(CUcontext context);
// With each one's context current.
void for_each_counter(const std::function<void(Counter&)>& action);
void context_ending(CUcontext context);
// What a context was told of the trace outranks what the process is.
void stop_tracing_contexts();

// False if the context's work has not finished in a while, and so may wait for a later launch.
bool wait_until_idle(CUcontext context);

}  // namespace rafter::collector
