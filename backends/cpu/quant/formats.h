#pragma once

// Where each format keeps the parts of a block, and how activations are rounded for it.

#include "backends/cpu/kernels/vector.h"
#include "backends/cpu/quant/quant_set.h"

namespace rafter::cpu {
namespace {

// A vector of any type, or one value in scalar code.
template <class T>
using Register = Lanes<T, kVectorBytes == 0 ? 1 : kVectorBytes / sizeof(T)>;

// A block has `Weights` in `Bytes`, and a scale for each `Group` of them.
template <std::size_t Weights, std::size_t Group, std::size_t Bytes>
struct Layout {
  static constexpr std::size_t kWeights = Weights, kGroup = Group, kBytes = Bytes;
  static constexpr std::size_t kStepBlocks = kStepWeights / Weights;
};

// Q4_K and Q5_K begin with f16 factors for the scales and the minimums, and then 6 bits of each.
template <int Bits>
struct WithMinimums : Layout<256, 32, 16 + (32 * Bits)> {
  static constexpr std::size_t kScales = 4, kHighBits = 16, kNibbles = Bits == 4 ? 16 : 48;
};
using Q4K = WithMinimums<4>;
using Q5K = WithMinimums<5>;

struct Q6K : Layout<256, 16, 210> {
  static constexpr std::size_t kHighBits = 128, kScales = 192, kFactor = 208;
  static constexpr int kZero = 32;
};

struct Q8 : Layout<32, 32, 34> {
  using Scale = std::uint16_t;  // An f16.
  static constexpr std::size_t kValues = 2;
};

struct Nf4 : Layout<64, 64, 36> {
  using Scale = float;
  static constexpr std::size_t kValues = 4;
  // NormalFloat4's levels times kUnit, rounded.
  static constexpr float kUnit = 127;
  static constexpr std::int8_t kLevels[16]{-127, -88, -67, -50, -36, -23, -12, 0,
                                           10,   20,  31,  43,  56,  71,  92,  127};
};

template <class T>
T read(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

// A finite f16, or a vector of them, from the low bits of 32. No step has a subnormal result.
template <class Float, class Int>
Float decode_half(Int half) {
  const Int magnitude = half & 0x7fff;
  const auto subnormal = magnitude < 0x400;
  // A subnormal is given the exponent of 2^-14, which is then taken away.
  const Int raised = (magnitude << 13) + (subnormal ? Int{} + (113 << 23) : Int{} + (112 << 23));
  const Float value =
      __builtin_bit_cast(Float, raised) - (subnormal ? Float{} + 0x1p-14F : Float{});
  return __builtin_bit_cast(Float, __builtin_bit_cast(Int, value) | ((half >> 15) << 31));
}

// The compiler vectorises these loops, unless it has first unrolled them.
template <class Format>
void quantize_block(const float* __restrict x, Activations& __restrict step, std::size_t block) {
  // The bits of magnitudes are in the same order as their values.
  std::int32_t most = 0;
#pragma GCC unroll 1
  for (std::size_t i = 0; i < Format::kWeights; ++i) {
    const std::int32_t magnitude = read<std::int32_t>(x + i) & 0x7fffffff;
    most = magnitude > most ? magnitude : most;
  }
  constexpr bool kNf4 = __is_same(Format, Nf4);
  constexpr float kLeastScale = 0x1p-126F;  // Its reciprocal is finite.
  const float scale = read<float>(&most) / 127;
  const float factor = scale < kLeastScale ? 0 : 1 / scale;
  step.scales[block] = kNf4 ? scale / Nf4::kUnit : scale;

  const auto rounded = [&](std::size_t i) {
    // Adding this leaves the nearest integer in the low bits.
    return static_cast<std::int8_t>(__builtin_bit_cast(std::int32_t, (x[i] * factor) + 0x1.8p23F));
  };
  std::int8_t* values = step.values + (block * Format::kWeights);
  if constexpr (kNf4) {
    // Those that meet the high nibbles, and then the low.
#pragma GCC unroll 1
    for (std::size_t i = 0; i < 32; ++i) {
      values[i] = rounded(2 * i);
      values[32 + i] = rounded((2 * i) + 1);
    }
  } else {
#pragma GCC unroll 1
    for (std::size_t i = 0; i < Format::kWeights; ++i) values[i] = rounded(i);
  }

  constexpr std::size_t kGroups = Format::kWeights / Format::kGroup;
  for (std::size_t group = 0; group < kGroups; ++group) {
    std::int16_t sum = 0;
#pragma GCC unroll 1
    for (std::size_t i = 0; i < Format::kGroup; ++i) {
      sum = static_cast<std::int16_t>(sum - values[(group * Format::kGroup) + i]);
    }
    step.sums[(block * kGroups) + group] = sum;
  }
}

// Rounds a vector. Its steps are `stride` apart.
template <class Format>
void quantize(const float* x, std::size_t columns, Activations* steps, std::size_t stride) {
  for (std::size_t block = 0; block < columns / Format::kWeights; ++block) {
    quantize_block<Format>(x + (block * Format::kWeights),
                           steps[block / Format::kStepBlocks * stride],
                           block % Format::kStepBlocks);
  }
}

}  // namespace
}  // namespace rafter::cpu
