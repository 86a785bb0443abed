#pragma once

#include "core/measure/backend.h"
#include "core/measure/sampler.h"
#include "core/model/entry.h"

namespace rafter {

// One catalogue variant to check and time.
struct EntryJob {
  SessionConfig config;
  Variant variant;
  Entry entry;  // Its op, dtype, size and cache say what to run.
};

// The job's entry with its check and its times. A wrong result is not timed.
Entry measure_entry(const RafterPlugin& plugin, const EntryJob& job, SamplingPolicy policy = {});

}  // namespace rafter
