#pragma once

// Turning a request into the jobs that serve it on this machine.

#include <functional>
#include <vector>

#include "core/run/worker/backends.h"
#include "core/targets/request.h"

namespace rafter {

struct Plan {
  std::vector<RoofJob> roofs;
  // An entry that is not ok already cannot run, and has its reason.
  std::vector<EntryJob> entries;
  std::vector<Finding> findings;
  bool only_cached_roofs = false;  // Something else is using the device.
};

// The entry as a row that says why it has no result.
Entry with_obstacle(Entry entry, const Error& obstacle);

// The roofs of one of the cuda backend's devices.
Plan plan_gpu_roofs(std::uint32_t device, Backends& backends);

// A run in stages, each planned only when its turn comes, so that one device's first results do not
// wait for another's driver to start. The first stage throws a usage Error for a bad request.
std::vector<std::function<Plan()>> plan_stages(const Request& request, Backends& backends);

}  // namespace rafter
