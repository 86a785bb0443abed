#include "core/kernels/block_formats.h"

#include <algorithm>
#include <array>
#include <random>

namespace rafter {
namespace {

using Factor = BlockFormat::Factor;

int bit_field(std::uint8_t byte, std::size_t first, int count) {
  return (byte >> first) & ((1 << count) - 1);
}

// Q4_K and Q5_K, whose groups of 32 each have a scale and a minimum.
template <int Bits>
float weight_with_minimum(const std::uint8_t* block, const float* factors, std::size_t i) {
  const std::size_t group = i / 32;
  const auto scaled = [&](std::size_t part) {
    const std::uint8_t own = block[4 + (4 * part) + (group % 4)];
    const std::uint8_t shared = block[12 + (group % 4)];
    const int six_bits = group < 4 ? bit_field(own, 0, 6)
                                   : (16 * bit_field(own, 6, 2)) + bit_field(shared, 4 * part, 4);
    return factors[part] * static_cast<float>(six_bits);
  };
  const std::uint8_t* nibbles = block + (Bits == 4 ? 16 : 48);
  int level = bit_field(nibbles[(i / 64 * 32) + (i % 32)], group % 2 * 4, 4);
  if (Bits == 5) level += 16 * bit_field(block[16 + (i % 32)], group, 1);
  return (scaled(0) * static_cast<float>(level)) - scaled(1);
}

float q6k_weight(const std::uint8_t* block, const float* factors, std::size_t i) {
  const std::size_t half = i / 128;
  const int low = bit_field(block[(64 * half) + (i % 64)], i % 128 / 64 * 4, 4);
  const int high = bit_field(block[128 + (32 * half) + (i % 32)], i % 128 / 32 * 2, 2);
  const float scale = factors[0] * static_cast<std::int8_t>(block[192 + (i / 16)]);
  return scale * static_cast<float>((16 * high) + low - 32);
}

float q8_weight(const std::uint8_t* block, const float* factors, std::size_t i) {
  return factors[0] * static_cast<std::int8_t>(block[2 + i]);
}

float nf4_weight(const std::uint8_t* block, const float* factors, std::size_t i) {
  // Quantiles of the normal distribution, from QLoRA (Dettmers and others, 2023).
  static constexpr std::array kLevels{-1.0F,        -0.69619280F, -0.52507305F,  -0.39491749F,
                                      -0.28444138F, -0.18477343F, -0.091050036F, 0.0F,
                                      0.079580300F, 0.16093020F,  0.24611230F,   0.33791524F,
                                      0.44070983F,  0.56261700F,  0.72295684F,   1.0F};
  return factors[0] * kLevels[bit_field(block[4 + (i / 2)], i % 2 == 0 ? 4 : 0, 4)];
}

// The smallest are at times subnormal, as they are in models.
constexpr std::array kQ4KFactors{Factor{0, DType::f16, 0x1p-13}, Factor{2, DType::f16, 0x1p-10}};
constexpr std::array kQ5KFactors{Factor{0, DType::f16, 0x1p-13}, Factor{2, DType::f16, 0x1p-9}};
constexpr std::array kQ6KFactors{Factor{208, DType::f16, 0x1p-13}};
constexpr std::array kQ8Factors{Factor{0, DType::f16, 0x1p-10}};
constexpr std::array kNf4Factors{Factor{0, DType::f32, 0x1p-3}};

// Uniform activations are rounded to 255 levels. Rounding NormalFloat4's own adds as much again.
constexpr double kActivationNoise = 0x1p-8;

}  // namespace

const BlockFormat kQ4K{"Q4_K", 256, 144, kQ4KFactors, weight_with_minimum<4>, kActivationNoise};
const BlockFormat kQ5K{"Q5_K", 256, 176, kQ5KFactors, weight_with_minimum<5>, kActivationNoise};
const BlockFormat kQ6K{"Q6_K", 256, 210, kQ6KFactors, q6k_weight, kActivationNoise};
const BlockFormat kQ8{"Q8_0", 32, 34, kQ8Factors, q8_weight, kActivationNoise};
const BlockFormat kNf4{"NF4", 64, 36, kNf4Factors, nf4_weight, 1.5 * kActivationNoise};

std::vector<float> BlockFormat::dequantize(std::span<const std::uint8_t> blocks) const {
  std::vector<float> values;
  values.reserve(blocks.size() / bytes * weights);
  for (; blocks.size() >= bytes; blocks = blocks.subspan(bytes)) {
    std::array<float, 2> own{};
    for (std::size_t i = 0; i < factors.size(); ++i) {
      double value = 0;
      decode(factors[i].type, &std::as_bytes(blocks)[factors[i].offset], {&value, 1});
      own.at(i) = static_cast<float>(value);
    }
    for (std::size_t i = 0; i < weights; ++i)
      values.push_back(weight(blocks.data(), own.data(), i));
  }
  return values;
}

std::vector<std::uint8_t> BlockFormat::random_blocks(std::size_t count) const {
  std::mt19937_64 engine(bytes);
  std::vector<std::uint8_t> blocks(count * bytes);
  std::ranges::generate(blocks, [&] { return static_cast<std::uint8_t>(engine()); });
  for (std::size_t at = 0; at < blocks.size(); at += bytes) {
    for (const auto& [offset, type, size] : factors) {
      const double share = 0.25 + (0.75 * static_cast<double>(engine()) * 0x1p-64);
      const double value = (engine() % 2 == 0 ? size : -size) * share;
      encode(type, {&value, 1}, reinterpret_cast<std::byte*>(&blocks[at + offset]));
    }
  }
  return blocks;
}

}  // namespace rafter
