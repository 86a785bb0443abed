#pragma once

#include <vector>

#include "core/run/worker/backends.h"
#include "core/targets/request.h"

namespace rafter {

// Runs a Google Benchmark suite once, and sends each case as it ends. `streams` are as for a
// program.
void run_suite(const Request& request, const std::vector<int>& streams, Backends& backends,
               Channel& client);

}  // namespace rafter
