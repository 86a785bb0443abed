#pragma once

// The layouts of quantized weights. docs/quantized.md describes them.

#include <cstdint>
#include <span>
#include <vector>

#include "core/kernels/dtype.h"

namespace rafter {

struct BlockFormat {
  // A real number in a block, and the size that it has in a model.
  struct Factor {
    std::size_t offset;
    DType type;
    double size;
  };

  const char* name;
  std::size_t weights, bytes;
  std::span<const Factor> factors;
  // The `index`th weight of a block, rounded as ggml rounds it. `factors` are the block's own.
  float (*weight)(const std::uint8_t* block, const float* factors, std::size_t index);
  // The standard deviation of what 8-bit arithmetic adds to a term, as a share of the term.
  double noise;

  [[nodiscard]] std::vector<float> dequantize(std::span<const std::uint8_t> blocks) const;
  // Seeded blocks. Every bit is random but for their factors, which are of a likely size.
  [[nodiscard]] std::vector<std::uint8_t> random_blocks(std::size_t count) const;
};

extern const BlockFormat kQ4K, kQ5K, kQ6K, kQ8, kNf4;

}  // namespace rafter
