#pragma once

// The entries of a plan, and the roofs that they need.

#include "core/run/worker/plan.h"
#include "core/run/worker/seat.h"

namespace rafter {

void add_roof_job(const Seat& seat, std::optional<std::uint32_t> threads, Plan& plan);

// Each of the request's cases on each seat. With `refuse`, a case that fits on none of the devices
// is a usage Error. One that fits on some is a row on the others.
void add_cases(const Request& request, const std::vector<Seat>& seats, bool refuse, Plan& plan);

// Each size of each build of the user's code. It is a usage Error if no build compiles.
void add_user_cases(const Request& request, Backends& backends, Plan& plan);

}  // namespace rafter
