#pragma once

#include "backends/cuda/recipe.h"

namespace rafter::cuda {

// A row-major matrix on the device. Its width and pitch are in bytes.
struct Matrix {
  const void* data;
  std::uint64_t rows, width;
  std::uint64_t pitch = width;
};

// For instructions that need aligned rows. If the pitch asked of `a` or `b` is not its width, it
// must be whole packs, and this points it at a copy whose rows end in zeros. Gives the launch that
// fills the copies. `spare_rows` more of b may then be read.
Launch pad_operands(Context& context, Matrix& a, Matrix& b, std::uint64_t spare_rows = 0);

}  // namespace rafter::cuda
