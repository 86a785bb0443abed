#pragma once

#include <vector>

#include "core/run/worker/backends.h"
#include "core/targets/request.h"

namespace rafter {

// Runs a program once under the collector. The report goes to the client when the capture ends, and
// this returns when the program does. `streams` are as in Run.
void profile_program(const Request& request, const std::vector<int>& streams, Backends& backends,
                     Channel& client);

}  // namespace rafter
