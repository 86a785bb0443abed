#pragma once

#include <vector>

#include "collectors/cpu/tracee.h"
#include "collectors/cpu/work.h"

namespace rafter::sampling {

// Runs a stopped thread for some instructions, one at a time, and leaves it stopped. Unlike an
// emulation it can follow branches on floating-point data, but each instruction takes microseconds.
std::vector<Passage> step_through(Tracee& tracee, int instructions, double deadline_ns);

}  // namespace rafter::sampling
