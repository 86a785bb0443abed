#pragma once

// The loops round each format's step.

#if RAFTER_VECTOR_BYTES == 0
#include "backends/cpu/quant/scalar_steps.h"
#else
#include "backends/cpu/quant/vector_steps.h"
#endif

namespace rafter::cpu {
namespace {

// Arithmetic fills the core's window, so by itself it asks for too few lines at once. All the
// streams together keep 6 kB on its way from DRAM.
inline constexpr std::size_t kAheadBytes = 6144 / kRows;

// One row of each band of rows, times `Tile` vectors, whose steps are `stride` apart.
template <class Format, std::size_t Tile>
[[gnu::flatten]] void multiply(const Rows& first, std::size_t blocks, const Activations* x,
                               std::size_t stride, float* const (&y)[kRows], std::size_t at) {
  constexpr std::size_t kStepBytes = Format::kStepBlocks * Format::kBytes;
  Rows rows;
  for (std::size_t r = 0; r < kRows; ++r) rows[r] = first[r];
  Sums sums[Tile]{};
  for (; blocks >= Format::kStepBlocks; blocks -= Format::kStepBlocks, x += stride) {
    for (const std::uint8_t* row : rows) {
      for (std::size_t line = 0; line < kStepBytes; line += kLineBytes) {
        __builtin_prefetch(row + kAheadBytes + line);
      }
    }
    step(Format{}, rows, Format::kStepBlocks, x, sums);
    for (const std::uint8_t*& row : rows) row += kStepBytes;
  }
  if (Format::kStepBlocks > 1 && blocks > 0) step(Format{}, rows, blocks, x, sums);
  for (std::size_t r = 0; r < kRows; ++r) {
    for (std::size_t t = 0; t < Tile; ++t) y[r][at + t] = row_total(sums[t], r);
  }
}

// The rows are cut into a band for each lane, so that each lane reads one long stream. Bands
// overlap where the rows do not divide evenly.
template <class Format>
void quantized_gemv(const QuantPart& part) {
  const std::size_t blocks = part.columns / Format::kWeights;
  const std::size_t band = divide_up(part.rows, kRows);
  for (std::size_t done = 0; done < part.batch; done += part.panel) {
    const std::size_t count = least(part.panel, part.batch - done);
    for (std::size_t v = 0; v < count; ++v) {
      quantize<Format>(part.x + ((done + v) * part.columns), part.columns, part.scratch + v, count);
    }
    for (std::size_t i = 0; i < band; ++i) {
      Rows rows;
      float* y[kRows];
      for (std::size_t r = 0; r < kRows; ++r) {
        const std::size_t row = least(r * band, part.rows - band) + i;
        rows[r] = part.weights + (row * blocks * Format::kBytes);
        y[r] = part.y + (row * part.batch) + done;
      }
      std::size_t v = 0;
      for (; v + kBatchTile <= count; v += kBatchTile) {
        multiply<Format, kBatchTile>(rows, blocks, part.scratch + v, count, y, v);
      }
      for (; v < count; ++v) multiply<Format, 1>(rows, blocks, part.scratch + v, count, y, v);
    }
  }
}

}  // namespace
}  // namespace rafter::cpu
