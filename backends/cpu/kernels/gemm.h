#pragma once

// A block of B is packed into panels that stay in L2. Each strip of A's rows is then copied to L1
// and multiplied with every panel, a register tile at a time, so C is walked along its rows.

#include "backends/cpu/kernels/loops.h"

namespace rafter::cpu {
namespace {

// The register tile. It leaves registers for a row of the panel, an element of A and a product.
inline constexpr std::size_t kTileRows = least((kRegisters - 4) / 2, 12);
inline constexpr std::size_t kTileVectors = 2;
template <class T>
inline constexpr std::size_t kTileColumns = kTileVectors * kLanes<T>;

// The most terms summed at once. A strip of this depth takes less than half of L1.
inline constexpr std::size_t kDepth = 256;
// The padding keeps a strip's rows out of each other's cache sets.
template <class T>
inline constexpr std::size_t kStripStride = kDepth + kLineElements<T>;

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
  constexpr std::size_t kAhead = 8 * kLineElements<T>;
  Vector<T> sums[Rows][Vectors]{};
#pragma GCC unroll 12
  for (std::size_t r = 0; r < Rows; ++r) {
    __builtin_prefetch(tile.c + (r * tile.c_stride), 1);
    __builtin_prefetch(tile.c + (r * tile.c_stride) + (Vectors * kLanes<T>)-1, 1);
  }
  const T* a = tile.strip;
  const T* b = tile.panel;
#pragma GCC unroll kStepsUnrolled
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

struct NextStrip {
  const char* first;
  std::size_t stride, row_bytes, rows;
};

// One strip times a packed block. Meanwhile it fetches the next strip, a row with each tile.
template <class T, std::size_t Rows = kTileRows>
void multiply_strip(Tile<T> tile, std::size_t rows, std::size_t columns, NextStrip next) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply_strip<T, Rows - 1>(tile, rows, columns, {});
  }
  for (; columns >= kTileColumns<T>; columns -= kTileColumns<T>) {
    if (next.rows > 0) prefetch(next.first + (--next.rows * next.stride), next.row_bytes);
    multiply_tile<T, Rows, kTileVectors>(tile);
    tile.panel += tile.depth * kTileColumns<T>;
    tile.c += kTileColumns<T>;
  }
  if (columns > 0) multiply_edge<T, Rows>(tile, columns);
}

// Panels of kTileColumns, one after another, the last padded with zeros to a whole vector.
template <class T>
void pack_block(const T* b, std::size_t stride, std::size_t depth, std::size_t columns,
                Real<T>* block) {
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
    Real<T>* row = block + (whole * depth) + (p * kWidth);
    for (std::size_t j = whole; j < columns; j += kLanes<T>) {
      store(row + (j - whole), load_first(b + (p * stride) + j, least(kLanes<T>, columns - j)));
    }
  }
}

template <class T>
void copy_strip(const T* a, std::size_t stride, std::size_t rows, std::size_t depth,
                Real<T>* strip) {
  for (std::size_t r = 0; r < rows; ++r, a += stride, strip += kStripStride<Real<T>>) {
    std::size_t p = 0;
#pragma GCC unroll 4
    for (; p + kLanes<T> <= depth; p += kLanes<T>) store(strip + p, load(a + p));
    if (p < depth) store(strip + p, load_first(a + p, depth - p));
  }
}

// The size of equal parts of `total`, each a multiple of `step` and at most `most`, which is one.
constexpr std::size_t even_part(std::size_t total, std::size_t most, std::size_t step) {
  return divide_up(divide_up(total, divide_up(total, most)), step) * step;
}

// All of a product whose B is no wider than a block, into `sums`. These are C itself, unless it is
// narrow: then it is rounded from them once, at the end.
template <class T>
void multiply_band(const GemmArguments<T>& g, std::size_t block_depth, Real<T>* sums,
                   std::size_t sums_stride) {
  using R = Real<T>;
  alignas(kLineBytes) R strip[kTileRows * kStripStride<R>];
  R* block = static_cast<R*>(g.scratch);
  for (std::size_t p = 0; p < g.k; p += block_depth) {
    const std::size_t depth = least(block_depth, g.k - p);
    pack_block(g.b + (p * g.b_stride), g.b_stride, depth, g.n, block);
    for (std::size_t i = 0; i < g.m; i += kTileRows) {
      const std::size_t rows = least(kTileRows, g.m - i);
      const T* a = g.a + (i * g.a_stride) + p;
      copy_strip(a, g.a_stride, rows, depth, strip);
      multiply_strip<R>(
          {strip, block, depth, sums + (i * sums_stride), sums_stride, p > 0}, rows, g.n,
          {reinterpret_cast<const char*>(a + (rows * g.a_stride)), g.a_stride * sizeof(T),
           depth * sizeof(T), least(kTileRows, g.m - i - rows)});
      if (!kNarrow<T> || p + depth < g.k) continue;
      for (std::size_t r = i; r < i + rows; ++r) {
        gather_over<T>(0, g.n,
                       [to = g.c + (r * g.c_stride), from = sums + (r * sums_stride)](auto... at) {
                         (at.put(to, at(from)), ...);
                       });
      }
    }
  }
}

template <class T>
void gemm(const GemmArguments<T>& g) {
  using R = Real<T>;
  constexpr std::size_t kWidth = kTileColumns<T>;
  const std::size_t depth = even_part(g.k, kDepth, kLineElements<R>);
  const std::size_t columns =
      even_part(g.n, g.scratch_bytes / sizeof(R) / depth / kWidth * kWidth, kWidth);
  const std::size_t sums_stride = columns + kLineElements<R>;
  const std::size_t rows =
      kNarrow<T> ? even_part(g.m, kGemmSumsBytes / sizeof(R) / sums_stride / kTileRows * kTileRows,
                             kTileRows)
                 : g.m;
  for (std::size_t j = 0; j < g.n; j += columns) {
    for (std::size_t i = 0; i < g.m; i += rows) {
      GemmArguments<T> band = g;
      band.m = least(rows, g.m - i);
      band.n = least(columns, g.n - j);
      band.a += i * g.a_stride;
      band.b += j;
      band.c += (i * g.c_stride) + j;
      if constexpr (kNarrow<T>) {
        multiply_band(band, depth, static_cast<R*>(g.scratch) + (g.scratch_bytes / sizeof(R)),
                      sums_stride);
      } else {
        multiply_band(band, depth, band.c, g.c_stride);
      }
    }
  }
}

}  // namespace
}  // namespace rafter::cpu
