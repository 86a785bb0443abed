#include <algorithm>

#include "backends/cuda/kernels/geometry.h"
#include "backends/cuda/recipe.h"

namespace rafter::cuda {
namespace {

using plugin::Arguments;

Call bind_gemm(CUfunction function, const Arguments& in, Context& /*context*/) {
  const std::uint64_t tiles = divide_up(in.count(0), kGemmTile) * divide_up(in.count(1), kGemmTile);
  return {make_launch(function, tiles, kBlockThreads, in.count(0), in.count(1), in.count(2),
                      in.pointer(3), in.pointer(4), in.pointer(5))};
}

template <class T>
std::uint64_t packs_in_row(const Operands<T>& operands) {
  return divide_up(operands.columns * sizeof(T), kPackBytes);
}

template <class T>
Call bind_map(CUfunction function, const Arguments& in, Context& /*context*/) {
  const auto operands = plugin::operands_of<T>(in);
  return {make_launch(function, divide_up(packs_in_row(operands), kBlockThreads), kBlockThreads,
                      operands)};
}

template <class T>
Call bind_sum(CUfunction function, const Arguments& in, Context& context) {
  const auto operands = plugin::operands_of<T>(in);
  // Below a few packs a thread, one block beats the second step that several need.
  const std::uint64_t blocks = std::min(divide_up(packs_in_row(operands), 4ULL * kBlockThreads),
                                        context.resident_blocks(function, kBlockThreads));
  const std::uint64_t parts_bytes = blocks * sizeof(T);
  const auto workspace = std::make_shared<DeviceMemory>(parts_bytes + sizeof(unsigned));
  const CUdeviceptr finished = workspace->address() + parts_bytes;
  check(driver().cuMemsetD8(finished, 0, sizeof(unsigned)));
  return {
      owning(make_launch(function, blocks, kBlockThreads, operands, workspace->address(), finished),
             workspace)};
}

// A grid has at most this many blocks, so kernels loop over any that are left.
constexpr std::uint64_t kMostBlocks = 0x7fffffff;

// A block for each row, with as few threads as can hold it.
template <class T, unsigned MostThreads>
Call bind_rows(CUfunction function, const Arguments& in, Context& /*context*/) {
  const auto operands = plugin::operands_of<T>(in);
  const std::uint64_t warps = divide_up(packs_in_row(operands), 32ULL * kHeldPacks);
  return {make_launch(function, std::min<std::uint64_t>(operands.rows, kMostBlocks),
                      static_cast<unsigned>(std::min<std::uint64_t>(32 * warps, MostThreads)),
                      operands)};
}

template <class T, int TileRows, int TileColumns>
Call bind_tiles(CUfunction function, const Arguments& in, Context& /*context*/) {
  const auto operands = plugin::operands_of<T>(in);
  return {make_launch(function,
                      divide_up(operands.rows, TileRows) * divide_up(operands.columns, TileColumns),
                      kBlockThreads, operands)};
}

template <class T>
void add_recipes(std::vector<Recipe>& recipes) {
  const auto add = [&](const char* op, const char* name, const Image& image, auto bind) {
    recipes.push_back(
        {op, kTypeName<T>, name, kTypeName<T>, std::string(RAFTER_LAUNCH_HASH) + image.revision,
         [op, &image, bind](const Arguments& in, Context& context) {
           return bind(context.function(image, fmt::format("{}_{}", op, kTypeName<T>)), in,
                       context);
         }});
  };
  add("gemm", "register-tiled", kGemmImage, bind_gemm);
  add("gemv", "block per row", kRowsImage, bind_rows<T, kBlockThreads>);
  for (const char* op : {"dot", "reduce_sum"}) add(op, "single pass", kLevel1Image, bind_sum<T>);
  for (const char* op : {"vector_add", "saxpy", "triad"})
    add(op, "vectorised", kLevel1Image, bind_map<T>);
  for (const char* op : {"softmax", "rms_norm", "layer_norm"})
    add(op, "row in registers", kRowsImage, bind_rows<T, kResidentThreads>);
  add("transpose", "shared-memory tiles", kTilesImage,
      bind_tiles<T, kTransposeTile, kTransposeTile>);
  add("stencil", "sliding window", kTilesImage,
      bind_tiles<T, kStencilRows, kBlockThreads * kPackBytes / sizeof(T)>);
}

}  // namespace

std::vector<Recipe> kernel_recipes() {
  std::vector<Recipe> recipes;
  add_recipes<float>(recipes);
  add_recipes<double>(recipes);
  return recipes;
}

}  // namespace rafter::cuda
