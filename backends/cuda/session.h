#pragma once

#include <memory>
#include <vector>

#include "backends/cuda/recipe.h"

namespace rafter::cuda {

std::unique_ptr<RafterSession> make_session(const Gpu& gpu, std::vector<Recipe> recipes);

}  // namespace rafter::cuda
