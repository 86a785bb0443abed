#pragma once

#include "backends/cuda/recipe.h"

namespace rafter::cuda {

// A user's kernel, built and loaded for the rest of the process. Throws a usage Error for a mistake
// in the file or the name.
Recipe user_recipe(const RafterCode& code, const Gpu& gpu);

}  // namespace rafter::cuda
