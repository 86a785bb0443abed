#pragma once

// CUPTI's trace of what the GPUs do, into the spool.

#include "collectors/cuda/vendor.h"
#include "collectors/cuda/work.h"

namespace rafter::collector {

// Throws if CUPTI refuses.
void start_activity();
// Only possible once the driver has started. Some systems have no such trace.
void trace_unified_memory();
void stop_activity();
void trace_kernels(CUcontext context, bool on);

// Writes the records of finished work, or with `all` gives up on the rest.
void flush_activity(bool all);

// Notes a launch that will be traced, so that its work gets its time.
void expect_kernel(std::uint32_t correlation, Work& work);
// Whether a kernel at least as late as the last of those is written.
bool captured_work_is_traced();

}  // namespace rafter::collector
