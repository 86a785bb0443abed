#pragma once

#include <optional>

#include "core/model/report.h"
#include "core/model/target.h"

namespace rafter {

// The target that runs one of a report's CUDA entries again with --deep, if there is one.
// `original` is the report's own target, where that is known.
std::optional<Target> deeper_target(const Report& report, const Entry& entry,
                                    const std::optional<Target>& original);

}  // namespace rafter
