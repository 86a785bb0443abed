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
std::uint64_t blocks_of_packs(std::uint64_t n) {
  return divide_up(n * sizeof(T), std::uint64_t{kPackBytes} * kBlockThreads);
}

template <class T>
Call bind_dot(CUfunction function, const Arguments& in, Context& context) {
  // Below a few packs a thread, one block beats the second step that several need.
  const std::uint64_t blocks = std::min(divide_up(blocks_of_packs<T>(in.count(0)), 4),
                                        context.resident_blocks(function, kBlockThreads));
  const std::uint64_t parts_bytes = blocks * sizeof(T);
  const auto workspace = std::make_shared<DeviceMemory>(parts_bytes + sizeof(unsigned));
  const CUdeviceptr finished = workspace->address() + parts_bytes;
  check(driver().cuMemsetD8(finished, 0, sizeof(unsigned)));
  return {owning(make_launch(function, blocks, kBlockThreads, in.count(0), in.pointer(1),
                             in.pointer(2), in.pointer(3), workspace->address(), finished),
                 workspace)};
}

template <class T>
Call bind_triad(CUfunction function, const Arguments& in, Context& /*context*/) {
  return {make_launch(function, blocks_of_packs<T>(in.count(0)), kBlockThreads, in.count(0),
                      static_cast<T>(in.real(1)), in.pointer(2), in.pointer(3), in.pointer(4))};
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
  add("dot", "single pass", kLevel1Image, bind_dot<T>);
  add("triad", "vectorised", kLevel1Image, bind_triad<T>);
}

}  // namespace

std::vector<Recipe> kernel_recipes() {
  std::vector<Recipe> recipes;
  add_recipes<float>(recipes);
  add_recipes<double>(recipes);
  return recipes;
}

}  // namespace rafter::cuda
