// The memory-bound kernels, and how each is laid over its arrays.

#include <algorithm>
#include <bit>
#include <numeric>

#include "backends/cuda/kernels/layouts.h"
#include "backends/cuda/recipe.h"

namespace rafter::cuda {
namespace {

// A kernel and the arrays that it is to work on. A vector is one row.
struct Task {
  CUfunction function;
  const Context& context;
  std::uint64_t rows, columns;
  unsigned element_bytes;

  [[nodiscard]] unsigned pack_size() const { return kPackBytes / element_bytes; }
  // The most packs that a row takes, from the multiple of `alignment` elements at or before it.
  [[nodiscard]] std::uint64_t packs_in_row(std::uint64_t alignment = 1) const {
    const std::uint64_t early = rows == 1 ? 0 : alignment - std::gcd(alignment, columns);
    return divide_up(early + columns, pack_size());
  }
  [[nodiscard]] std::uint64_t resident_blocks(unsigned threads) const {
    return context.resident_blocks(function, threads);
  }
};

template <class Layout>
struct Arrangement {
  Grid grid;
  Layout layout;
  std::shared_ptr<DeviceMemory> workspace;
};

Arrangement<NoLayout> arrange_map(const Task& task) {
  return {{divide_up(task.packs_in_row(), kBlockThreads), kBlockThreads}};
}

Arrangement<SumLayout> arrange_sum(const Task& task) {
  // Below a few packs a thread, one block beats the second step that several need.
  const std::uint64_t blocks = std::min(divide_up(task.packs_in_row(), 4ULL * kBlockThreads),
                                        task.resident_blocks(kBlockThreads));
  const std::uint64_t parts_bytes = blocks * sizeof(double);
  const auto workspace = DeviceMemory::cleared(parts_bytes + sizeof(unsigned));
  return {{blocks, kBlockThreads},
          {workspace->pointer(), workspace->pointer<unsigned>(parts_bytes)},
          workspace};
}

// A grid has at most this many blocks along y.
constexpr std::uint64_t kMostBands = 65535;

// Several rows to a block. A few lanes side by side keep even the shortest rows' loads coalesced.
Grid grid_of_short_rows(const Task& task, std::uint64_t packs) {
  constexpr unsigned kThreads = 128;
  const auto lanes = static_cast<unsigned>(
      std::bit_ceil(std::max(divide_up(packs, kHeldPacks), std::min<std::uint64_t>(packs, 4))));
  return {.blocks = std::min(divide_up(task.rows, kThreads / lanes), kMostBlocks),
          .threads = lanes,
          .threads_y = kThreads / lanes};
}

// Several blocks to a row. Small ones let an SM work on one row while it waits for another's team,
// but the more blocks a team has, the longer its meetings take. An operation of one pass need not
// hold its row, and is spread only to fill the GPU.
Grid grid_of_long_rows(const Task& task, std::uint64_t team, bool one_pass) {
  const unsigned threads =
      one_pass || team <= 64ULL * kBlockThreads ? kBlockThreads : kResidentThreads;
  const std::uint64_t resident = task.resident_blocks(threads);
  const std::uint64_t blocks =
      std::min(divide_up(team, threads), one_pass ? resident / task.rows : resident);
  if (blocks <= 1) return {std::min(task.rows, kMostBlocks), threads};
  return {.blocks = std::min(task.rows, resident / blocks),
          .threads = threads,
          .blocks_y = static_cast<unsigned>(blocks),
          .together = true};
}

// A team has as few threads as can hold its row.
template <bool OnePass>
Arrangement<RowLayout> arrange_rows(const Task& task) {
  // Stores are fastest in whole sectors, or better lines, if the row is long enough to pay for
  // that.
  const std::uint64_t row_bytes = task.columns * task.element_bytes;
  const unsigned alignment = (OnePass || row_bytes < 128 ? kPackBytes
                              : row_bytes < 4096         ? kSectorBytes
                                                         : kLineBytes) /
                             task.element_bytes;
  const std::uint64_t packs = task.packs_in_row(alignment);
  const std::uint64_t team = divide_up(packs, kHeldPacks);
  Arrangement<RowLayout> made{.layout = {.alignment = alignment}};
  Grid& grid = made.grid;
  if (team <= 32) {
    grid = grid_of_short_rows(task, packs);
  } else if (team <= (OnePass ? kBlockThreads : kResidentThreads)) {
    grid = {std::min(task.rows, kMostBlocks), static_cast<unsigned>(round_up(team, 32))};
  } else {
    grid = grid_of_long_rows(task, team, OnePass);
  }
  made.layout.stretches =
      static_cast<unsigned>(divide_up(team, std::uint64_t{grid.blocks_y} * grid.threads));
  if (grid.together) {
    made.workspace = DeviceMemory::cleared(2 * grid.blocks * grid.blocks_y * sizeof(Notice));
    made.layout.notices = made.workspace->pointer<Notice>();
  }
  // Prefetching later rows keeps DRAM busy while a team computes.
  if (!OnePass && team > 32 && made.layout.stretches == 1) {
    made.layout.ahead = grid.together ? grid.blocks * task.columns
                                      : task.context.gpu().l2_bytes / 8 / task.element_bytes;
  }
  return made;
}

Arrangement<TransposeLayout> arrange_transpose(const Task& task) {
  // Tiles side by side share lines of x, which a band of this many leaves in L2.
  constexpr std::uint64_t kTilesDown = 256;
  const unsigned size = task.pack_size();
  const unsigned sector = kSectorBytes / task.element_bytes;
  const unsigned extra_rows = task.rows % sector == 0 ? 0 : sector;
  const unsigned extra_packs = task.columns % size == 0 ? 0 : 1;
  // A thin matrix gets a tile as thin, while a block still spans each of the tile's sides.
  constexpr std::uint64_t kDepth = kTransposePacks / kBlockThreads;
  const std::uint64_t least_rows = std::max<std::uint64_t>(size, kDepth);
  const std::uint64_t most_rows =
      std::bit_ceil(std::max<std::uint64_t>(task.rows + (2ULL * extra_rows), least_rows));
  const std::uint64_t most_across =
      std::bit_ceil(std::max(divide_up(task.columns, size) + extra_packs, kDepth / size));
  const std::uint64_t usual_across = size == 2 ? 32 : 16;
  const std::uint64_t wanted_across = std::max(usual_across, kTransposePacks / most_rows);
  const auto across = static_cast<unsigned>(std::min(wanted_across, most_across));
  TransposeLayout layout{.across_bits = static_cast<unsigned>(std::countr_zero(across)),
                         .extra_rows = extra_rows,
                         .rows = (kTransposePacks / across) - extra_rows,
                         .columns = (across - extra_packs) * size};
  const std::uint64_t down = divide_up(task.rows + extra_rows, layout.rows);
  const bool shares_lines = task.columns * task.element_bytes % kLineBytes != 0;
  const std::uint64_t bands = shares_lines ? std::min(divide_up(down, kTilesDown), kMostBands) : 1;
  layout.tiles_down = static_cast<unsigned>(divide_up(down, bands));
  return {{divide_up(down, bands) * divide_up(task.columns, layout.columns), kBlockThreads,
           static_cast<unsigned>(bands)},
          layout};
}

Arrangement<StencilLayout> arrange_stencil(const Task& task) {
  constexpr std::uint64_t kWarpBytes = 32 * kPackBytes;
  // A band this wide finds the line above it in L2.
  constexpr std::uint64_t kBandBytes = 128 << 10;
  const std::uint64_t warps_in_line = std::max<std::uint64_t>(
      ((task.columns * task.element_bytes) + (kWarpBytes / 2)) / kWarpBytes, 1);
  const std::uint64_t line = warps_in_line * kWarpBytes / task.element_bytes;
  const std::uint64_t bands =
      std::min(divide_up(warps_in_line * kWarpBytes, kBandBytes), kMostBands);
  const std::uint64_t warps_in_band = divide_up(warps_in_line, bands);
  const std::uint64_t warps =
      divide_up(task.rows * task.columns, line * kStencilPacks) * warps_in_band;
  const std::uint64_t lines_ahead =
      divide_up(task.context.gpu().l2_bytes / 32, warps_in_band * kWarpBytes);
  return {{divide_up(warps, kBlockThreads / 32), kBlockThreads, static_cast<unsigned>(bands)},
          {warps_in_line, static_cast<unsigned>(warps_in_band), lines_ahead * line}};
}

// `Real` is what the type's arithmetic is done in.
template <class Real>
void add_recipes(const char* dtype, unsigned element_bytes, std::vector<Recipe>& recipes) {
  const auto add = [&](const char* op, const char* name, const Image& image, auto arrange) {
    recipes.push_back(
        {op, dtype, name, kTypeName<Real>, std::string(RAFTER_LAUNCH_HASH) + image.revision,
         [=, &image](const plugin::Arguments& in, Context& context) -> Call {
           const auto operands = plugin::operands_of<Real>(in);
           CUfunction function = context.function(image, fmt::format("{}_{}", op, dtype));
           const auto [grid, layout, workspace] =
               arrange({function, context, operands.rows, operands.columns, element_bytes});
           return {owning(make_launch(function, grid, operands, layout), workspace)};
         }});
  };
  add("gemv", "team per row", kRowsImage, arrange_rows<true>);
  for (const char* op : {"dot", "reduce_sum"}) add(op, "single pass", kLevel1Image, arrange_sum);
  for (const char* op : {"vector_add", "saxpy", "triad"})
    add(op, "vectorised", kLevel1Image, arrange_map);
  for (const char* op : {"softmax", "rms_norm", "layer_norm"})
    add(op, "row in registers", kRowsImage, arrange_rows<false>);
  add("transpose", "shared-memory tiles", kTilesImage, arrange_transpose);
  add("stencil", "aligned lines", kTilesImage, arrange_stencil);
}

}  // namespace

std::vector<Recipe> kernel_recipes(const Gpu& gpu) {
  std::vector<Recipe> recipes;
  add_recipes<float>("f32", 4, recipes);
  add_recipes<double>("f64", 8, recipes);
  add_recipes<float>("f16", 2, recipes);
  if (gpu.capability >= 80) add_recipes<float>("bf16", 2, recipes);
  return recipes;
}

}  // namespace rafter::cuda
