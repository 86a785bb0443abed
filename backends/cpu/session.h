#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/cpu/pages.h"
#include "backends/cpu/recipe.h"

namespace rafter::cpu {

// A session whose threads are pinned to `cpus`, which must outlive it.
std::unique_ptr<RafterSession> make_session(std::span<const Cpu> cpus, std::vector<Recipe> recipes,
                                            Mapper mapper = map_pages);

}  // namespace rafter::cpu
