#pragma once

// How the host divides a product among the blocks of the gemm kernels.

#include "backends/cuda/kernels/geometry.h"

struct Tiling {
  int rows, columns;  // Of the part of C that a block computes.
  int depth;          // Of a slice: the columns of A, and rows of B, that it takes at a time.
  int threads;
  int resident = 1;  // The blocks that an SM has registers for.
  int warp_rows = 0;
  int teraflops = 0;  // On a large product on an H100, which ranks the tilings of a kernel.
};

inline constexpr Tiling kNaiveTiling{8, 32, 1, kBlockThreads};
inline constexpr Tiling kSharedTiling{32, 32, 32, 1024};
inline constexpr Tiling kRegisterTiling{128, 128, 8, kBlockThreads};

// The other kernels are compiled for several tilings. Large tiles load the least for their work,
// and small ones fill the GPU with a small product.
// NOLINTBEGIN(modernize-avoid-c-arrays): kernels cannot use the standard library's.
inline constexpr Tiling kCopyTilings[]{{64, 128, 16, 128, 4, 32, 50}, {32, 64, 32, 128, 4, 16, 40}};
inline constexpr Tiling kWarpTilings16[]{{128, 128, 32, 128, 2, 64, 320},
                                         {64, 64, 64, 128, 4, 32, 170}};
inline constexpr Tiling kWarpTilings32[]{{128, 128, 16, 128, 2, 64, 185},
                                         {64, 64, 32, 128, 4, 32, 100}};
inline constexpr Tiling kWarpTilings64[]{{64, 64, 16, 128, 3, 32, 50},
                                         {32, 32, 32, 128, 4, 16, 32}};
inline constexpr Tiling kWarpgroupTilings16[]{{128, 256, 64, 384, 1, 16, 820},
                                              {128, 192, 64, 384, 1, 16, 800},
                                              {128, 128, 64, 384, 1, 16, 660},
                                              {128, 64, 64, 384, 1, 16, 400}};
inline constexpr Tiling kWarpgroupTilings32[]{{256, 128, 32, 384, 1, 16, 410},
                                              {192, 128, 32, 384, 1, 16, 380},
                                              {128, 128, 32, 384, 1, 16, 320},
                                              {64, 128, 32, 384, 1, 16, 210}};
// NOLINTEND(modernize-avoid-c-arrays)

// The slices that a pipeline holds, and room for one with the padding of its rows.
inline constexpr int kPipelineStages = 3;
constexpr int stage_bytes(const Tiling& tiling, int element_bytes) {
  return element_bytes * ((tiling.rows * (tiling.depth + (element_bytes == 2 ? 8 : 4))) +
                          (tiling.depth * (tiling.columns + 8)));
}

// For the warpgroup kernels, the copy engine moves a matrix in boxes of this many bytes a row.
// Within each eight rows, a pack's place is its column exclusive-or its row.
inline constexpr int kBoxBytes = 128;
inline constexpr int kBoxRows = 64;  // Of A. B's are a slice deep.
inline constexpr int kSwizzleBytes = 8 * kBoxBytes;
inline constexpr int kRingBytes = 200 << 10;

struct GemmArguments {
  int m, n, k;
  int a_pitch, b_pitch;  // In elements. Where one is more than the row, the rest is zeros.
  const void* a;
  const void* b;
  void* c;
  unsigned tiles_down, tiles_across;
  // A job is one of the first `whole_tiles`, or one of `splits` parts of the depth of a later tile.
  // That keeps every SM busy when the tiles are few, or do not divide among them.
  unsigned whole_tiles, splits, jobs;
  void* parts;
  unsigned* arrivals;  // For each warp of each split tile. Every launch leaves them 0.
};

// A copy of a matrix whose rows each start on a pack, and end in zeros. All sizes are in bytes.
struct Padding {
  const unsigned char* from;
  unsigned char* to;
  unsigned long long rows, width, pitch;
};
