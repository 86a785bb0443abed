#pragma once

// The quantized kernels of one instruction set. docs/quantized.md gives the weights' layouts.

#include "backends/cpu/kernels/kernel_set.h"

namespace rafter::cpu {

// Kernels take this many weights of a row at a time: a whole number of blocks in every format.
inline constexpr std::size_t kStepWeights = 256;
// And they unpack them once for this many vectors of a batch.
inline constexpr std::size_t kBatchTile = 4;

// The activations of one step, rounded to 8 bits with a scale for each block of the weights.
struct alignas(64) Activations {
  std::int8_t values[kStepWeights];
  float scales[8];
  // Minus the sum of the values under each of the weights' scales. With it, taking an offset from
  // all those weights costs one multiplication.
  std::int16_t sums[16];
};

// One thread's rows of y = w x.
struct QuantPart {
  std::size_t rows, batch, columns;
  const std::uint8_t* weights;
  const float* x;  // batch × columns.
  float* y;        // rows × batch.
  // Holds the activations of `panel` vectors of the batch.
  Activations* scratch;
  std::size_t panel;
};

struct QuantKernel {
  const char* op;
  std::size_t block_weights, block_bytes;
  void (*run)(const QuantPart&);
};

struct QuantSet {
  const char* name;
  const char* options;  // The compiler and its flags.
  QuantKernel kernels[5];
  PeakProbe peak;
};

// Nothing else of an instruction set's object file is visible, and these are only data.
extern const QuantSet kQuantScalar, kQuantSse2, kQuantAvx2, kQuantAvx512, kQuantVnni, kQuantNeon;

}  // namespace rafter::cpu
