#pragma once

#include "backends/cpu/recipe.h"

namespace rafter::cpu {

// The quantized kernels, and the probe of their roof, on the best integer instructions that this
// CPU has at the width of `set`.
void add_quant_recipes(const KernelSet& set, bool with_probe, std::vector<Recipe>& recipes);

}  // namespace rafter::cpu
