#pragma once

#include <optional>
#include <string>

#include "core/kernels/operation.h"
#include "core/measure/workload.h"

namespace rafter {

struct Verdict {
  std::optional<double> max_rel_error;  // Unset if an output is not a finite number.
  std::optional<std::string> fault;     // Unset if the result is right.
};

// Checks a workload that has run exactly once. Every output must be finite and every guard intact.
// Values are compared with the reference: all of them, or a sample where that would take long.
Verdict verify(const Workload& workload, const Problem& problem);

}  // namespace rafter
