#pragma once

// The loops round each format's step.

#if RAFTER_VECTOR_BYTES == 0
#include "backends/cpu/quant/scalar_steps.h"
#else
#include "backends/cpu/quant/vector_steps.h"
#endif

namespace rafter::cpu {
namespace {

// Rows are read as several long streams. Eight draw a few percent more from DRAM than four, but
// only AVX-512 has the registers for two sets of lanes.
inline constexpr std::size_t kLaneSets = kVectorBytes == 64 ? 2 : 1;
inline constexpr std::size_t kStreams = kLaneSets * kRows;

// Arithmetic fills the core's window, so by itself it asks for too few lines at once. All the
// streams together keep 6 kB on its way.
inline constexpr std::size_t kAheadBytes = 6144 / kStreams;

// The rows that a set of lanes is at.
struct Front {
  Rows rows;
  float* y[kRows];
};

// Those rows times `Tile` vectors from the `first`th, whose steps are `stride` apart.
template <class Format, std::size_t Sets, std::size_t Tile>
[[gnu::flatten, gnu::noinline]] void multiply(const Front* fronts, std::size_t blocks,
                                              const Activations* x, std::size_t stride,
                                              std::size_t first) {
  constexpr std::size_t kStepBytes = Format::kStepBlocks * Format::kBytes;
  Rows rows[Sets];
  for (std::size_t s = 0; s < Sets * kRows; ++s)
    rows[s / kRows][s % kRows] = fronts[s / kRows].rows[s % kRows];
  Sums sums[Sets][Tile]{};
  for (x += first; blocks >= Format::kStepBlocks; blocks -= Format::kStepBlocks, x += stride) {
#pragma GCC unroll 2
    for (std::size_t set = 0; set < Sets; ++set) {
      for (const std::uint8_t* row : rows[set]) {
        for (std::size_t line = 0; line < kStepBytes; line += kLineBytes) {
          __builtin_prefetch(row + kAheadBytes + line);
        }
      }
      step(Format{}, rows[set], Format::kStepBlocks, x, sums[set]);
      for (const std::uint8_t*& row : rows[set]) row += kStepBytes;
    }
  }
#pragma GCC unroll 2
  for (std::size_t set = 0; set < Sets; ++set) {
    if (Format::kStepBlocks > 1 && blocks > 0) step(Format{}, rows[set], blocks, x, sums[set]);
    for (std::size_t r = 0; r < kRows; ++r) {
      for (std::size_t t = 0; t < Tile; ++t)
        fronts[set].y[r][first + t] = row_total(sums[set][t], r);
    }
  }
}

// The rows are cut into a band for each stream. Bands overlap where the rows do not divide evenly.
template <class Format>
void quantized_gemv(const QuantPart& part) {
  const std::size_t blocks = part.columns / Format::kWeights;
  const std::size_t band = divide_up(part.rows, kStreams);
  for (std::size_t done = 0; done < part.batch; done += part.panel) {
    const std::size_t count = least(part.panel, part.batch - done);
    for (std::size_t v = 0; v < count; ++v) {
      quantize<Format>(part.x + ((done + v) * part.columns), part.columns, part.scratch + v, count);
    }
    for (std::size_t i = 0; i < band; ++i) {
      Front fronts[kLaneSets];
      for (std::size_t s = 0; s < kStreams; ++s) {
        const std::size_t row = least(s * band, part.rows - band) + i;
        fronts[s / kRows].rows[s % kRows] = part.weights + (row * blocks * Format::kBytes);
        fronts[s / kRows].y[s % kRows] = part.y + (row * part.batch) + done;
      }
      std::size_t v = 0;
      for (; v + kBatchTile <= count; v += kBatchTile) {
        for (const Front& front : fronts)
          multiply<Format, 1, kBatchTile>(&front, blocks, part.scratch, count, v);
      }
      for (; v < count; ++v) multiply<Format, kLaneSets, 1>(fronts, blocks, part.scratch, count, v);
    }
  }
}

}  // namespace
}  // namespace rafter::cpu
