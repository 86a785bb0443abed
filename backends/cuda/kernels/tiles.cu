// Operations with a block for each tile of a matrix.

#include "backends/cuda/kernels/device.cuh"

namespace {

struct Corner {
  Index row, column;
};

// Blocks go along the rows, so those that run together touch neighbouring memory.
__device__ Corner tile_corner(Index columns, unsigned tile_rows, unsigned tile_columns) {
  const auto across = static_cast<unsigned>((columns + tile_columns - 1) / tile_columns);
  return {Index{blockIdx.x / across} * tile_rows, Index{blockIdx.x % across} * tile_columns};
}

template <class T>
__device__ void transpose(const Operands<T>& o) {
  constexpr int kTile = kTransposeTile;
  constexpr int kRowsAtOnce = kBlockThreads / kTile;
  // The padding puts a column's elements in different banks.
  __shared__ T tile[kTile][kTile + 1];
  // Along the result's rows: scattered writes cost DRAM more than scattered reads.
  const auto [left, top] = tile_corner(o.rows, kTile, kTile);
  const unsigned across = threadIdx.x % kTile;
  const unsigned down = threadIdx.x / kTile;
  T held[kTile / kRowsAtOnce]{};
#pragma unroll
  for (int i = 0; i < kTile / kRowsAtOnce; ++i) {
    const Index row = top + down + (i * kRowsAtOnce);
    if (row < o.rows && left + across < o.columns) held[i] = o.x[(row * o.columns) + left + across];
  }
#pragma unroll
  for (int i = 0; i < kTile / kRowsAtOnce; ++i) tile[down + (i * kRowsAtOnce)][across] = held[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kTile; i += kRowsAtOnce) {
    const Index row = left + down + i;
    if (row < o.columns && top + across < o.rows)
      o.out[(row * o.rows) + top + across] = tile[across][down + i];
  }
}

// A thread's packs from a few rows, with one more above and below. The elements to their left and
// right come from L1.
template <class T, int Size>
__device__ void stencil_strip(const Operands<T>& o, Index top, Index column) {
  if (column >= o.columns) return;
  Pack<T, Size> window[kStencilRows + 2]{};
  T before[kStencilRows]{};
  T after[kStencilRows]{};
#pragma unroll
  for (int i = 0; i < kStencilRows + 2; ++i) {
    const Index row = top + i - 1;  // Wraps past the end above the first.
    if (row >= o.rows) continue;
    const T* x = o.x + (row * o.columns) + column;
    window[i] = load_pack<T, Size>(x);
    if (i == 0 || i > kStencilRows) continue;
    if (column > 0) before[i - 1] = x[-1];
    if (column + Size < o.columns) after[i - 1] = x[Size];
  }
#pragma unroll
  for (int i = 0; i < kStencilRows; ++i) {
    const auto& own = window[i + 1].value;
    Pack<T, Size> result;
#pragma unroll
    for (int j = 0; j < Size; ++j) {
      const T beside = (j > 0 ? own[(j + Size - 1) % Size] : before[i]) +
                       (j + 1 < Size ? own[(j + 1) % Size] : after[i]);
      result.value[j] =
          (o.s * own[j]) + (o.t * (window[i].value[j] + window[i + 2].value[j] + beside));
    }
    if (top + i < o.rows) store_pack(o.out + ((top + i) * o.columns) + column, result);
  }
}

template <class T>
__device__ void stencil(const Operands<T>& o) {
  constexpr int kSize = Pack<T>::kSize;
  const auto [top, left] = tile_corner(o.columns, kStencilRows, kBlockThreads * kSize);
  if (o.columns % kSize == 0) return stencil_strip<T, kSize>(o, top, left + (threadIdx.x * kSize));
#pragma unroll 1
  for (int i = 0; i < kSize; ++i)
    stencil_strip<T, 1>(o, top, left + (i * kBlockThreads) + threadIdx.x);
}

}  // namespace

RAFTER_KERNEL(transpose, kBlockThreads)
RAFTER_KERNEL(stencil, kBlockThreads)
