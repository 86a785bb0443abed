#pragma once

// A block of B is packed into panels that stay in L2. Each strip of A's rows is then copied to L1
// and multiplied with every panel, a register tile at a time, so C is walked along its rows.

#include "backends/cpu/kernels/kernel_set.h"
#include "backends/cpu/kernels/vector.h"

namespace rafter::cpu {
namespace {

// The register tile. It leaves registers for a row of the panel, an element of A and a product.
inline constexpr std::size_t kTileRows = kRegisters == 32 ? 12 : 6;
inline constexpr std::size_t kTileVectors = 2;
template <class T>
inline constexpr std::size_t kTileColumns = kTileVectors * kLanes<T>;

// The most terms summed at once. A strip of this depth takes less than half of L1.
inline constexpr std::size_t kDepth = 256;
// The padding keeps a strip's rows out of each other's cache sets.
template <class T>
inline constexpr std::size_t kStripStride = kDepth + (kLineBytes / sizeof(T));

template <class T>
struct Tile {
  const T* strip;
  const T* panel;
  std::size_t depth;
  T* c;
  std::size_t c_stride;
  bool accumulate;
};

template <class T, std::size_t Rows, std::size_t Vectors>
[[gnu::always_inline]] inline void multiply_tile(const Tile<T>& tile) {
  // Panels stream from L2, a little faster than the hardware's prefetcher follows.
  constexpr std::size_t kAhead = 8 * kLineBytes / sizeof(T);
  Vector<T> sums[Rows][Vectors]{};
#pragma GCC unroll 12
  for (std::size_t r = 0; r < Rows; ++r) {
    __builtin_prefetch(tile.c + (r * tile.c_stride), 1);
    __builtin_prefetch(tile.c + (r * tile.c_stride) + (Vectors * kLanes<T>)-1, 1);
  }
  const T* a = tile.strip;
  const T* b = tile.panel;
#pragma GCC unroll 4
  for (const T* end = a + tile.depth; a != end; ++a, b += kTileColumns<T>) {
    Vector<T> row[Vectors];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      row[v] = load(b + (v * kLanes<T>));
      if (kVectorBytes == kLineBytes) __builtin_prefetch(b + (v * kLanes<T>)+kAhead);
    }
#pragma GCC unroll 12
    for (std::size_t r = 0; r < Rows; ++r) {
      const Vector<T> element = splat(a[r * kStripStride<T>]);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v) sums[r][v] += element * row[v];
    }
  }
  T* c = tile.c;
  const std::size_t stride = tile.c_stride;
  const bool accumulate = tile.accumulate;
#pragma GCC unroll 12
  for (std::size_t r = 0; r < Rows; ++r, c += stride) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      T* at = c + (v * kLanes<T>);
      store(at, accumulate ? load(at) + sums[r][v] : sums[r][v]);
    }
  }
}

// A tile at C's right edge goes through a full one on the stack.
template <class T, std::size_t Rows>
[[gnu::noinline]] void multiply_edge(const Tile<T>& tile, std::size_t columns) {
  alignas(kLineBytes) T full[Rows][kTileColumns<T>];
  const Tile<T> staged{tile.strip, tile.panel, tile.depth, full[0], kTileColumns<T>, false};
  if (columns <= kLanes<T>) {
    multiply_tile<T, Rows, 1>(staged);
  } else {
    multiply_tile<T, Rows, kTileVectors>(staged);
  }
  for (std::size_t r = 0; r < Rows; ++r) {
    T* c = tile.c + (r * tile.c_stride);
    for (std::size_t j = 0; j < columns; j += kLanes<T>) {
      const std::size_t count = least(kLanes<T>, columns - j);
      const Vector<T> sum = load(&full[r][j]);
      store_first(c + j, tile.accumulate ? load_first(c + j, count) + sum : sum, count);
    }
  }
}

// One strip times a packed block. Meanwhile it fetches the next strip, a row with each tile.
template <class T, std::size_t Rows = kTileRows>
void multiply_strip(Tile<T> tile, std::size_t rows, std::size_t columns, const T* next,
                    std::size_t next_stride, std::size_t next_rows) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply_strip<T, Rows - 1>(tile, rows, columns, next, 0, 0);
  }
  for (; columns >= kTileColumns<T>; columns -= kTileColumns<T>) {
    if (next_rows > 0) {
      --next_rows;
      for (std::size_t i = 0; i < tile.depth; i += kLineBytes / sizeof(T)) {
        __builtin_prefetch(next + (next_rows * next_stride) + i, 0, 2);
      }
    }
    multiply_tile<T, Rows, kTileVectors>(tile);
    tile.panel += tile.depth * kTileColumns<T>;
    tile.c += kTileColumns<T>;
  }
  if (columns > 0) multiply_edge<T, Rows>(tile, columns);
}

// Panels of kTileColumns, one after another, the last padded with zeros to a whole vector.
template <class T>
void pack_block(const T* b, std::size_t stride, std::size_t depth, std::size_t columns, T* block) {
  constexpr std::size_t kWidth = kTileColumns<T>;
  // A few rows at a time read whole pages of B, and still write whole lines of each panel.
  constexpr std::size_t kRowsAtOnce = 8;
  const std::size_t whole = columns / kWidth * kWidth;
  for (std::size_t first = 0; first < depth; first += kRowsAtOnce) {
    const std::size_t last = least(first + kRowsAtOnce, depth);
    for (std::size_t j = 0; j < whole; j += kWidth) {
      for (std::size_t p = first; p < last; ++p) {
        for (std::size_t v = 0; v < kWidth; v += kLanes<T>) {
          store(block + (j * depth) + (p * kWidth) + v, load(b + (p * stride) + j + v));
        }
      }
    }
  }
  for (std::size_t p = 0; p < depth && whole < columns; ++p) {
    T* row = block + (whole * depth) + (p * kWidth);
    for (std::size_t j = whole; j < columns; j += kLanes<T>) {
      store(row + (j - whole), load_first(b + (p * stride) + j, least(kLanes<T>, columns - j)));
    }
  }
}

template <class T>
void copy_strip(const T* a, std::size_t stride, std::size_t rows, std::size_t depth, T* strip) {
  for (std::size_t r = 0; r < rows; ++r, a += stride, strip += kStripStride<T>) {
    std::size_t p = 0;
#pragma GCC unroll 4
    for (; p + kLanes<T> <= depth; p += kLanes<T>) store(strip + p, opaque(load(a + p)));
    if (p < depth) store(strip + p, load_first(a + p, depth - p));
  }
}

// The size of equal parts of `total`, each a multiple of `step` and at most `most`, which is one.
constexpr std::size_t even_part(std::size_t total, std::size_t most, std::size_t step) {
  return divide_up(divide_up(total, divide_up(total, most)), step) * step;
}

template <class T>
void gemm(const GemmArguments<T>& g) {
  constexpr std::size_t kWidth = kTileColumns<T>;
  alignas(kLineBytes) T strip[kTileRows * kStripStride<T>];
  T* block = static_cast<T*>(g.scratch);
  const std::size_t block_depth = even_part(g.k, kDepth, kLineBytes / sizeof(T));
  const std::size_t block_columns =
      even_part(g.n, g.scratch_bytes / sizeof(T) / block_depth / kWidth * kWidth, kWidth);

  for (std::size_t j = 0; j < g.n; j += block_columns) {
    const std::size_t columns = least(block_columns, g.n - j);
    for (std::size_t p = 0; p < g.k; p += block_depth) {
      const std::size_t depth = least(block_depth, g.k - p);
      pack_block(g.b + (p * g.b_stride) + j, g.b_stride, depth, columns, block);
      for (std::size_t i = 0; i < g.m; i += kTileRows) {
        const std::size_t rows = least(kTileRows, g.m - i);
        const std::size_t next_rows = least(kTileRows, g.m - i - rows);
        const T* a = g.a + (i * g.a_stride) + p;
        copy_strip(a, g.a_stride, rows, depth, strip);
        multiply_strip<T>({strip, block, depth, g.c + (i * g.c_stride) + j, g.c_stride, p > 0},
                          rows, columns, next_rows > 0 ? a + (rows * g.a_stride) : a, g.a_stride,
                          next_rows);
      }
    }
  }
}

}  // namespace
}  // namespace rafter::cpu
