#pragma once

#include <cstdint>
#include <optional>

#include "core/model/entry.h"

namespace rafter {

// Works out a launch's theoretical occupancy, what limits it and its waves, as NVIDIA's occupancy
// calculator does. They stay unknown without its registers, or for a chip that is not known here.
// `capability` is 90 for 9.0.
void set_occupancy(KernelLaunch& launch, int capability,
                   std::optional<std::uint32_t> multiprocessors);

}  // namespace rafter
