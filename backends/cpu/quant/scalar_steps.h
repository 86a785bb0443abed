#pragma once

// One step of each format without vectors: the next 256 weights of a row, times `Tile` vectors of
// a batch.

#include "backends/cpu/quant/formats.h"

namespace rafter::cpu {
namespace {

inline constexpr std::size_t kRows = 1;
using Rows = const std::uint8_t* [kRows];
using Sums = float;

inline float row_total(Sums sums, std::size_t /*row*/) { return sums; }

inline float half_at(const std::uint8_t* at) {
  return decode_half<float, std::int32_t>(read<std::uint16_t>(at));
}

// Adds the `group`th group of a step, whose weights are scale * weight(i) - offset.
template <class Format, std::size_t Tile>
void add_group(std::size_t group, float scale, float offset, auto weight, const Activations* x,
               Sums (&sums)[Tile]) {
  int totals[Tile]{};
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Format::kGroup; ++i) {
    const int value = weight(i);
    for (std::size_t t = 0; t < Tile; ++t) {
      totals[t] += value * x[t].values[(group * Format::kGroup) + i];
    }
  }
  for (std::size_t t = 0; t < Tile; ++t) {
    sums[t] += x[t].scales[group * Format::kGroup / Format::kWeights] *
               ((scale * static_cast<float>(totals[t])) + (offset * x[t].sums[group]));
  }
}

template <int Bits, std::size_t Tile>
void step(WithMinimums<Bits> format, const Rows& rows, std::size_t /*blocks*/, const Activations* x,
          Sums (&sums)[Tile]) {
  const std::uint8_t* block = rows[0];
  for (std::size_t group = 0; group < 8; ++group) {
    // A scale is part 0, and a minimum part 1.
    const auto six_bits = [&](std::size_t part) {
      const std::uint8_t* packed = block + format.kScales + (group % 4);
      const int whole = packed[4 * part];
      const int value =
          group < 4 ? whole & 63 : ((packed[8] >> (4 * part)) & 15) | (whole >> 6 << 4);
      return half_at(block + (2 * part)) * static_cast<float>(value);
    };
    const auto weight = [&](std::size_t i) {
      const int low = (block[format.kNibbles + (group / 2 * 32) + i] >> (group % 2 * 4)) & 15;
      return Bits == 4 ? low : low | (((block[format.kHighBits + i] >> group) & 1) << 4);
    };
    add_group<WithMinimums<Bits>>(group, six_bits(0), six_bits(1), weight, x, sums);
  }
}

template <std::size_t Tile>
void step(Q6K /*format*/, const Rows& rows, std::size_t /*blocks*/, const Activations* x,
          Sums (&sums)[Tile]) {
  const std::uint8_t* block = rows[0];
  const float factor = half_at(block + Q6K::kFactor);
  for (std::size_t group = 0; group < 16; ++group) {
    const std::uint8_t* low = block + (group / 8 * 64) + (group % 4 * 16);
    const std::uint8_t* high = block + Q6K::kHighBits + (group / 8 * 32) + (group % 2 * 16);
    const auto weight = [&](std::size_t i) {
      return ((low[i] >> (group & 4)) & 15) | (((high[i] >> (group & 6)) & 3) << 4);
    };
    const float scale = factor * read<std::int8_t>(block + Q6K::kScales + group);
    add_group<Q6K>(group, scale, scale * Q6K::kZero, weight, x, sums);
  }
}

template <std::size_t Tile>
void step(Q8 /*format*/, const Rows& rows, std::size_t blocks, const Activations* x,
          Sums (&sums)[Tile]) {
  for (std::size_t b = 0; b < blocks; ++b) {
    const std::uint8_t* block = rows[0] + (b * Q8::kBytes);
    const auto weight = [&](std::size_t i) -> int {
      return read<std::int8_t>(block + Q8::kValues + i);
    };
    add_group<Q8>(b, half_at(block), 0, weight, x, sums);
  }
}

template <std::size_t Tile>
void step(Nf4 /*format*/, const Rows& rows, std::size_t blocks, const Activations* x,
          Sums (&sums)[Tile]) {
  for (std::size_t b = 0; b < blocks; ++b) {
    const std::uint8_t* block = rows[0] + (b * Nf4::kBytes);
    const auto weight = [&](std::size_t i) -> int {
      return Nf4::kLevels[(block[Nf4::kValues + (i % 32)] >> (i < 32 ? 4 : 0)) & 15];
    };
    add_group<Nf4>(b, read<float>(block), 0, weight, x, sums);
  }
}

}  // namespace
}  // namespace rafter::cpu
