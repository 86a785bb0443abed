#pragma once

// What the gemm kernels share: finding a block's job, and storing its results.

#include "backends/cuda/kernels/gemm_tilings.h"
#include "backends/cuda/kernels/values.cuh"

struct Job {
  int top, left;
  int first_slice, slices;
  int split_tile;  // Negative for a whole one.
  unsigned part;
};

inline __device__ Job find_job(const GemmArguments& g, unsigned index, int rows, int columns,
                               int depth) {
  Job job{.slices = (g.k + depth - 1) / depth, .split_tile = -1};
  unsigned tile = index;
  if (index >= g.whole_tiles) {
    const unsigned split_tiles = (g.tiles_down * g.tiles_across) - g.whole_tiles;
    job.split_tile = (index - g.whole_tiles) % split_tiles;
    job.part = (index - g.whole_tiles) / split_tiles;
    tile = g.whole_tiles + job.split_tile;
    const unsigned each = job.slices / g.splits;
    const unsigned longer = job.slices % g.splits;
    job.first_slice = (job.part * each) + min(job.part, longer);
    job.slices = each + (job.part < longer ? 1 : 0);
  }
  // Tiles go down a band before they go along it, so that those that run together share their
  // operands in L2.
  const unsigned band_rows = 2048 / rows;
  const unsigned band_top = tile / g.tiles_across / band_rows * band_rows;
  const unsigned height = min(band_rows, g.tiles_down - band_top);
  const unsigned within = tile - (band_top * g.tiles_across);
  job.top = (band_top + (within % height)) * rows;
  job.left = within / height * columns;
  return job;
}

// Says whether this warp has the tile's final sums. Of the warps with the same place in the parts
// of a split tile, the last to finish adds them all up, in a fixed order.
template <int Threads, class Sum, int Count>
__device__ bool gather_parts(const GemmArguments& g, const Job& job, Sum (&sums)[Count]) {
  if (job.split_tile < 0) return true;
  constexpr int kSize = kPackSize<Sum>;
  constexpr int kPart = Threads * Count;
  Sum* parts = static_cast<Sum*>(g.parts) + (Index{g.splits} * job.split_tile * kPart) +
               (threadIdx.x * kSize);
#pragma unroll
  for (int i = 0; i < Count; i += kSize) {
    Pack<Sum> pack;
    for (int j = 0; j < kSize; ++j) pack.value[j] = sums[i + j];
    store_pack(parts + (job.part * kPart) + (i * Threads), pack);
  }
  __threadfence();
  __syncwarp();
  unsigned* arrivals = g.arrivals + (((job.split_tile * Threads) + threadIdx.x) / 32);
  const bool last = threadIdx.x % 32 == 0 && atomicInc(arrivals, g.splits - 1) == g.splits - 1;
  if (__any_sync(~0U, last) == 0) return false;
  __syncwarp();
  __threadfence();

#pragma unroll
  for (int i = 0; i < Count; ++i) sums[i] = 0;
#pragma unroll 1
  for (unsigned part = 0; part < g.splits; ++part, parts += kPart) {
#pragma unroll
    for (int i = 0; i < Count; i += kSize) {
      const Pack<Sum> pack = load_pack(parts + (i * Threads));
      for (int j = 0; j < kSize; ++j) sums[i + j] += pack.value[j];
    }
  }
  return true;
}

// Stores whatever lies inside C of a run that starts at a multiple of its length.
template <bool Aligned, class T, int Size>
__device__ void store_run(const GemmArguments& g, int row, int column, const Pack<T, Size>& run) {
  T* to = static_cast<T*>(g.c) + (static_cast<long long>(row) * g.n) + column;
  if (row >= g.m) return;
  if constexpr (Aligned) {
    if (column < g.n) store_pack(to, run);
  } else {
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      if (column + i < g.n) to[i] = run.value[i];
    }
  }
}

// Calls produce(store), where store(row, column, run) takes runs of `Size` elements of C.
template <int Size>
__device__ void store_runs(const GemmArguments& g, auto produce) {
  if (g.n % Size == 0) {
    produce([&](int row, int column, const auto& run) { store_run<true>(g, row, column, run); });
  } else {
    produce([&](int row, int column, const auto& run) { store_run<false>(g, row, column, run); });
  }
}

// Four neighbouring lanes each have a word of four packs, and are left with one pack each.
inline __device__ void transpose_among_lanes(Bits& bits) {
#pragma unroll
  for (int distance = 1; distance <= 2; ++distance) {
    const bool upper = (threadIdx.x & distance) != 0;
#pragma unroll
    for (int pair = 0; pair < 2; ++pair) {
      unsigned& low = bits.value[pair * (3 - distance)];
      unsigned& high = bits.value[(pair * (3 - distance)) + distance];
      const unsigned received = __shfl_xor_sync(~0U, upper ? low : high, distance);
      low = upper ? received : low;
      high = upper ? high : received;
    }
  }
}

// Stores a warp's sums from tensor cores. Of each 16 x 8 fragment, a thread has two neighbours in
// row lane / 4, and then the two that are eight rows below.
template <class T, int Down, int Across>
__device__ void store_fragments(const GemmArguments& g, int top, int left,
                                const Real<T> (&sums)[Down * Across * 4]) {
  constexpr int kAtOnce = sizeof(T) == 2 ? 4 : 1;
  const int lane = threadIdx.x % 32;
  store_runs<2 * kAtOnce>(g, [&](auto store) {
#pragma unroll
    for (int i = 0; i < 2 * Down; ++i) {
#pragma unroll
      for (int j = 0; j < Across; j += kAtOnce) {
        const Real<T>* own = &sums[(((i / 2 * Across) + j) * 4) + (i % 2 * 2)];
        const int row = top + (i * 8) + (lane / 4);
        const int column = left + (j * 8) + (lane % 4 * 2 * kAtOnce);
        if constexpr (sizeof(T) == 2) {
          Bits bits;
#pragma unroll
          for (int f = 0; f < 4; ++f)
            bits.value[f] = narrow_pair(T(), own[4 * f], own[(4 * f) + 1]);
          transpose_among_lanes(bits);
          store(row, column, bit_cast<Pack<T>>(bits));
        } else {
          store(row, column, Pack<T, 2>{own[0], own[1]});
        }
      }
    }
  });
}

// Defines the kernel NAME_INDEX, which calls the template gemm with that one of its tilings.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define RAFTER_GEMM(name, T, tilings, index)                                                    \
  extern "C" __global__ void __launch_bounds__(tilings[index].threads, tilings[index].resident) \
      name##_##index(GemmArguments g) {                                                         \
    gemm<T, tilings[index]>(g);                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
