// Operations that move elements between rows. Every load and store is an aligned pack, whatever the
// rows' length.

#include "backends/cuda/kernels/operation.cuh"

namespace {

template <class T>
__device__ void transpose(const Arrays<T>& o, const TransposeLayout& layout) {
  constexpr int kSize = kPackSize<T>;
  constexpr int kDepth = kTransposePacks / kBlockThreads;
  // A spare pack after every kSize rows spreads a column over the banks.
  __shared__ Bits tile[kTransposePacks + (kTransposePacks / kSize)];
  const auto place = [&](unsigned row) { return (row << layout.across_bits) + (row / kSize); };
  // Along the result's rows: scattered writes cost DRAM more than scattered reads.
  const Index top =
      (((Index{blockIdx.y} * layout.tiles_down) + (blockIdx.x % layout.tiles_down)) * layout.rows) -
      layout.extra_rows;
  const Index left = Index{blockIdx.x / layout.tiles_down} * layout.columns;

  const unsigned across = threadIdx.x & ((1U << layout.across_bits) - 1);
  const unsigned down = threadIdx.x >> layout.across_bits;
  const unsigned rows_at_once = kBlockThreads >> layout.across_bits;
  Bits held[kDepth]{};
#pragma unroll
  for (int i = 0; i < kDepth; ++i) {
    const Index row = top + down + (i * rows_at_once);  // Wraps past the end above the first.
    const Index at = ((((row * o.columns) + left) / kSize) + across) * kSize;
    if (row < o.rows && at < (row + 1) * o.columns) held[i] = load_bits(o.x + at);
  }
#pragma unroll
  for (int i = 0; i < kDepth; ++i) tile[place(down + (i * rows_at_once)) + across] = held[i];
  __syncthreads();

  const unsigned packs_down = (kTransposePacks / kSize) >> layout.across_bits;
  const unsigned pack = threadIdx.x & (packs_down - 1);
  const unsigned columns = min(Index{layout.columns}, o.columns - left);
  if (pack * kSize >= layout.rows) return;
#pragma unroll 2
  for (unsigned column = threadIdx.x / packs_down; column < columns;
       column += kBlockThreads / packs_down) {
    const Index start = (left + column) * o.rows;
    const unsigned early = layout.extra_rows == 0 ? 0 : start & (layout.extra_rows - 1);
    const unsigned first = layout.extra_rows - early + (pack * kSize);
    Pack<T> gathered;
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      const unsigned shift = static_cast<unsigned>((top + first + i) * o.columns) % kSize;
      gathered.value[i] = reinterpret_cast<const T*>(tile + place(first + i))[shift + column];
    }
    const auto row = static_cast<long long>(top + first);
    store_span(o.out + start + row, bit_cast<Bits>(gathered),
               {span_until(-row).end, span_until(o.rows - row).end});
  }
}

// Bit i is set if the ith element from `at` starts a row.
template <int Size>
__device__ unsigned row_starts(Index at, Index columns) {
  const Index column = at % columns;
  unsigned starts = 0;
#pragma unroll 1
  for (Index i = column == 0 ? 0 : columns - column; i <= Size; i += columns) starts |= 1U << i;
  return starts;
}

// A thread has a pack in each of a few lines. Most of their neighbours then come from L1.
template <class T>
__device__ void stencil(const Arrays<T>& o, const StencilLayout& layout) {
  constexpr int kSize = kPackSize<T>;
  const Index count = o.rows * o.columns;
  const unsigned warp = (blockIdx.x * (kBlockThreads / 32)) + (threadIdx.x / 32);
  const Index line = layout.warps_in_line * 32 * kSize;
  const Index along = (Index{blockIdx.y} * layout.warps_in_band) + (warp % layout.warps_in_band);
  if (along >= layout.warps_in_line) return;
  const Index first = (warp / layout.warps_in_band * line * kStencilPacks) +
                      (((along * 32) + (threadIdx.x % 32)) * kSize);
  Bits held[kStencilPacks];
#pragma unroll
  for (int i = 0; i < kStencilPacks; ++i) {
    const Index at = first + (i * line);
    if (at < count) held[i] = load_bits(o.x + at);
    if (at + layout.ahead < count) prefetch(o.x + at + layout.ahead);
  }
#pragma unroll
  for (int i = 0; i < kStencilPacks; ++i) {
    const Index at = first + (i * line);
    if (at >= count) return;
    const unsigned starts = row_starts<kSize>(at, o.columns);
    const Real<T> before = (starts & 1) == 0 ? widen(o.x[at - 1]) : 0;
    const Real<T> after = at + kSize < count ? widen(o.x[at + kSize]) : 0;
    const Values<T> above = widen<T>(load_within(o.x, at - o.columns, count));
    Values<T> below = widen<T>(load_within(o.x, at + o.columns, count));
    fill_outside(below, span_until(count - at - o.columns), Real<T>(0));
    const Values<T> own = widen<T>(held[i]);
    Values<T> result;
#pragma unroll
    for (int j = 0; j < kSize; ++j) {
      Real<T> sides = above.value[j] + below.value[j];
      if ((starts & (1U << j)) == 0) sides += j > 0 ? own.value[(j + kSize - 1) % kSize] : before;
      if ((starts & (2U << j)) == 0) sides += j + 1 < kSize ? own.value[(j + 1) % kSize] : after;
      result.value[j] = (o.s * own.value[j]) + (o.t * sides);
    }
    store_span(o.out + at, narrow<T>(result), span_until(count - at));
  }
}

}  // namespace

RAFTER_KERNEL(transpose, TransposeLayout, kBlockThreads)
RAFTER_KERNEL(stencil, StencilLayout, kBlockThreads)
