#pragma once

// CUPTI's two ways of measuring inside a kernel. Each writes its results to the spool.

#include <memory>

#include "collectors/cuda/counter.h"

namespace rafter::collector {

// It holds the GPU's counters until it is destroyed.
class Session {
 public:
  virtual ~Session() = default;
  virtual void start_pass() = 0;
  virtual void finish_pass(std::span<const CountedLaunch> launches) = 0;
};

// Starts CUPTI's profiler, and gives the name of the device's chip.
std::string chip_of(CUdevice device);

std::unique_ptr<Session> open_range_session(CUcontext context, const MetricList& list,
                                            const MetricSet& metrics, bool replay,
                                            std::uint32_t room);
std::unique_ptr<Session> open_line_session(CUcontext context);

}  // namespace rafter::collector
