// The gemm ladder: its rungs, and how a product is divided among their blocks.

#include <algorithm>
#include <array>
#include <span>

#include "backends/cuda/kernels/gemm_tilings.h"
#include "backends/cuda/padding.h"

namespace rafter::cuda {
namespace {

// How a kernel's operands reach it.
enum class Feed : std::uint8_t { loads, pipeline, copy_engine };

struct Rung {
  const char* name;
  const char* dtype;
  const char* roof;
  unsigned element_bytes;
  const Image* image;
  const char* kernel;
  Feed feed;
  std::span<const Tiling> tilings;
};

struct Extents {
  std::uint64_t m, n, k;
};

// The last `split_tiles` are each shared by `splits` jobs.
struct Division {
  const Tiling* tiling;
  std::uint64_t tiles_down, tiles_across;
  std::uint64_t split_tiles = 0, splits = 1;

  [[nodiscard]] std::uint64_t tiles() const { return tiles_down * tiles_across; }
  [[nodiscard]] std::uint64_t whole_tiles() const { return tiles() - split_tiles; }
};

// Only the tiles that are left when each SM has had the same number are split.
Division divide(const Tiling& tiling, const Extents& size, std::uint64_t splits, const Gpu& gpu) {
  Division division{&tiling, divide_up(size.m, tiling.rows), divide_up(size.n, tiling.columns)};
  if (splits > 1) division.split_tiles = division.tiles() % gpu.multiprocessors;
  division.splits = splits;
  return division;
}

// The time of the busiest SM. It only has to rank divisions, and is fitted to an H100.
double estimate_ns(const Rung& rung, const Division& division, const Extents& size,
                   const Gpu& gpu) {
  constexpr double kStoreNsPerByte = 0.03;
  constexpr double kGatherNs = 1500;
  constexpr double kGatherNsPerByte = 0.016;
  constexpr double kMeasuredMultiprocessors = 132;
  const Tiling& tiling = *division.tiling;
  const double area = tiling.rows * tiling.columns;
  const double sums_bytes = area * std::max(rung.element_bytes, 4U);
  const double slice_ns =
      2 * area * tiling.depth * kMeasuredMultiprocessors / (1e3 * tiling.teraflops);
  const auto rounds = [&](std::uint64_t jobs, std::uint64_t splits) {
    const auto slices = static_cast<double>(divide_up(divide_up(size.k, tiling.depth), splits));
    return static_cast<double>(divide_up(jobs, gpu.multiprocessors)) *
           ((slices * slice_ns) + (sums_bytes * kStoreNsPerByte));
  };
  const std::uint64_t splits = division.split_tiles > 0 ? division.splits : 1;
  // An SM's last block has no other to hide its waits.
  const double alone_ns = tiling.resident > 1 ? 0.2 * rounds(1, splits) : 0;
  const double gather_ns =
      splits > 1 ? kGatherNs + (static_cast<double>(splits) * sums_bytes * kGatherNsPerByte) : 0;
  return rounds(division.whole_tiles(), 1) + rounds(division.split_tiles * splits, splits) +
         alone_ns + gather_ns;
}

Division best_division(const Rung& rung, const Extents& size, const Gpu& gpu) {
  constexpr std::uint64_t kMostSplits = 64;
  if (rung.feed == Feed::loads) return divide(rung.tilings[0], size, 1, gpu);
  std::vector<Division> all;
  for (const Tiling& tiling : rung.tilings) {
    for (std::uint64_t splits = 1; splits <= std::min(divide_up(size.k, tiling.depth), kMostSplits);
         ++splits)
      all.push_back(divide(tiling, size, splits, gpu));
  }
  return std::ranges::min(all, {},
                          [&](const Division& own) { return estimate_ns(rung, own, size, gpu); });
}

CUtensorMap map_of(const Matrix& matrix, unsigned element_bytes, unsigned box_rows) {
  const std::array<cuuint64_t, 2> extents{matrix.width / element_bytes, matrix.rows};
  const std::array<cuuint32_t, 2> box{kBoxBytes / element_bytes, box_rows};
  const std::array<cuuint32_t, 2> steps{1, 1};
  const cuuint64_t pitch = matrix.pitch;
  CUtensorMap map{};
  check(driver().cuTensorMapEncodeTiled(
      &map, element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32, 2,
      const_cast<void*>(matrix.data), extents.data(), &pitch, box.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

// Of an operand whose elements are each used `uses` times. The copy engine, and any copy of 16-bit
// elements, needs rows that start on a pack. Starting on a sector repays a copy only after many
// uses.
std::uint64_t pitch_for(const Rung& rung, std::uint64_t columns, std::uint64_t uses) {
  const std::uint64_t width = columns * rung.element_bytes;
  const bool needs_packs = rung.feed == Feed::copy_engine || rung.element_bytes == 2;
  if (!needs_packs || width % (uses < 4096 ? kPackBytes : kSectorBytes) == 0) return width;
  return round_up(width, width < kLineBytes ? kPackBytes : kLineBytes);
}

// The kernels count in 32 bits, and go up to a tile past the end.
template <class Narrow>
Narrow within_limit(std::uint64_t count) {
  constexpr std::uint64_t kMost = kMostBlocks - 4096;
  if (count > kMost) {
    throw Error(Fault::unavailable,
                fmt::format("this gemm takes extents, and numbers of tiles, up to {}", kMost),
                "Choose a smaller size.");
  }
  return static_cast<Narrow>(count);
}

Launch launch_division(const Rung& rung, const Division& division, const Extents& size,
                       const plugin::Arguments& in, Context& context) {
  const Tiling& tiling = *division.tiling;
  const unsigned bytes = rung.element_bytes;
  GemmArguments g{.m = within_limit<int>(size.m),
                  .n = within_limit<int>(size.n),
                  .k = within_limit<int>(size.k),
                  .c = in.pointer(5),
                  .tiles_down = within_limit<unsigned>(division.tiles_down),
                  .tiles_across = within_limit<unsigned>(division.tiles_across),
                  .whole_tiles = within_limit<unsigned>(division.whole_tiles()),
                  .splits = within_limit<unsigned>(division.splits),
                  .jobs = within_limit<unsigned>(division.whole_tiles() +
                                                 (division.split_tiles * division.splits))};

  Matrix a{in.pointer(3), size.m, size.k * bytes, pitch_for(rung, size.k, size.n)};
  Matrix b{in.pointer(4), size.k, size.n * bytes, pitch_for(rung, size.n, size.m)};
  const Launch pad = pad_operands(context, a, b);
  g.a = a.data;
  g.b = b.data;
  g.a_pitch = static_cast<int>(a.pitch / bytes);
  g.b_pitch = static_cast<int>(b.pitch / bytes);

  std::shared_ptr<DeviceMemory> workspace;
  if (division.split_tiles > 0) {
    const std::uint64_t parts_bytes =
        division.split_tiles * division.splits * tiling.rows * tiling.columns * std::max(bytes, 4U);
    workspace = DeviceMemory::cleared(
        parts_bytes + (division.split_tiles * tiling.threads / 32 * sizeof(unsigned)));
    g.parts = workspace->pointer();
    g.arrivals = workspace->pointer<unsigned>(parts_bytes);
  }

  CUfunction function = context.function(
      *rung.image,
      fmt::format("gemm_{}_{}_{}", rung.kernel, rung.dtype, &tiling - rung.tilings.data()));
  Grid grid{g.jobs, static_cast<unsigned>(tiling.threads)};
  if (rung.feed == Feed::pipeline)
    grid.shared_bytes = kPipelineStages * stage_bytes(tiling, static_cast<int>(bytes));
  if (rung.feed == Feed::copy_engine) {
    grid.blocks = std::min(g.jobs, context.gpu().multiprocessors);
    grid.shared_bytes = kRingBytes + kSwizzleBytes;
  }
  check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    static_cast<int>(grid.shared_bytes)));
  const Launch product = rung.feed == Feed::copy_engine
                             ? make_launch(function, grid, g, map_of(a, bytes, kBoxRows),
                                           map_of(b, bytes, tiling.depth))
                             : make_launch(function, grid, g);
  return owning(in_turn(pad, product), workspace);
}

Call bind_gemm(const Rung& rung, const plugin::Arguments& in, Context& context) {
  const Extents size{in.count(0), in.count(1), in.count(2)};
  return {launch_division(rung, best_division(rung, size, context.gpu()), size, in, context)};
}

// From the lowest up, in each type.
std::vector<Rung> ladder(const Gpu& gpu) {
  std::vector<Rung> rungs{
      {"naive", "f32", "f32", 4, &kGemmNaiveImage, "naive", Feed::loads, {&kNaiveTiling, 1}},
      {"shared memory",
       "f32",
       "f32",
       4,
       &kGemmSharedImage,
       "shared",
       Feed::loads,
       {&kSharedTiling, 1}}};
  const auto add_registers = [&](const char* dtype, unsigned bytes) {
    rungs.push_back({"register-tiled",
                     dtype,
                     dtype,
                     bytes,
                     &kGemmRegistersImage,
                     "registers",
                     Feed::loads,
                     {&kRegisterTiling, 1}});
  };
  const auto add_tensor = [&](const char* dtype, const char* roof, unsigned bytes,
                              std::span<const Tiling> warp, std::span<const Tiling> warpgroup) {
    rungs.push_back(
        {"tensor core", dtype, roof, bytes, &kGemmWarpImage, "warp", Feed::pipeline, warp});
    if (gpu.capability != 90 || warpgroup.empty()) return;
    rungs.push_back({"warpgroup tensor core", dtype, roof, bytes, &kGemmWarpgroupImage, "warpgroup",
                     Feed::copy_engine, warpgroup});
  };
  add_registers("f32", 4);
  add_registers("f64", 8);
  if (has_f64_tensor_cores(gpu)) add_tensor("f64", "tensor_f64", 8, kWarpTilings64, {});
  add_tensor("f16", "tensor_f16", 2, kWarpTilings16, kWarpgroupTilings16);
  if (gpu.capability < 80) return rungs;
  rungs.push_back({"asynchronous copy", "f32", "f32", 4, &kGemmCopyImage, "copy", Feed::pipeline,
                   kCopyTilings});
  add_tensor("bf16", "tensor_bf16", 2, kWarpTilings16, kWarpgroupTilings16);
  add_tensor("tf32", "tensor_tf32", 4, kWarpTilings32, kWarpgroupTilings32);
  return rungs;
}

}  // namespace

std::vector<Recipe> gemm_recipes(const Gpu& gpu) {
  std::vector<Recipe> recipes;
  for (const Rung& rung : ladder(gpu)) {
    recipes.push_back({"gemm", rung.dtype, rung.name, rung.roof,
                       std::string(RAFTER_LAUNCH_HASH) + rung.image->revision,
                       std::bind_front(bind_gemm, rung)});
  }
  return recipes;
}

}  // namespace rafter::cuda
