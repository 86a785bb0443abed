#pragma once

#include <span>

#include "core/tables/details.h"

namespace rafter {

// A GPU kernel's speed of light, launch, counters and source lines, as far as they are known.
void add_kernel_details(const Entry& entry, std::span<const Roof> roofs, DetailsBuilder& details);

}  // namespace rafter
