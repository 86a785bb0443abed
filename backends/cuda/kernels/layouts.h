#pragma once

// How the host lays the memory-bound kernels over their arrays.

#include "backends/cuda/kernels/geometry.h"

// The packs of a row that each thread keeps in registers.
inline constexpr int kHeldPacks = 6;
inline constexpr int kTransposePacks = 4 * kBlockThreads;  // Of a tile.
inline constexpr int kStencilPacks = 3;                    // Of a thread.

struct NoLayout {};

struct SumLayout {
  void* parts;         // One for each block.
  unsigned* finished;  // Every launch leaves it 0.
};

// What a block tells the others of its row: the halves of a double, each beside the number of the
// meeting that it is for. A word arrives whole, so no fence is needed.
struct Notice {
  unsigned long long low, high;
};

struct RowLayout {
  unsigned alignment;        // Of the first pack of a team, in elements: a power of two.
  unsigned stretches;        // How many times a team fills its registers to cover a row.
  unsigned long long ahead;  // How many elements on from its own a thread prefetches, if any.
  Notice* notices;  // Two for each block, where rows are spread over blocks. They start as zeros.
};

// A tile is loaded as 2^across_bits aligned packs from each of its rows. Where rows do not start
// on a pack, or the result's on a sector, tiles overlap by what it takes to make up for that.
struct TransposeLayout {
  unsigned across_bits;
  unsigned extra_rows;     // 0 or a power of two.
  unsigned rows, columns;  // From one tile to the next.
  unsigned tiles_down;     // Of a band. The grid has one at each y.
};

// The matrix is taken as one array, cut into lines of nearly a row that are aligned whatever the
// row's length.
struct StencilLayout {
  unsigned long long warps_in_line;
  unsigned warps_in_band;    // The grid has a band of the lines at each y.
  unsigned long long ahead;  // How many elements on from its own a thread prefetches.
};
