#include <array>

#include "backends/cuda/kernels/geometry.h"
#include "backends/cuda/recipe.h"

namespace rafter::cuda {
namespace {

using plugin::Arguments;

struct PeakProbe {
  const char* kernel;
  const char* roof;
  std::uint64_t one_bits;
  double operations_per_thread;  // In one round.
  int first_capability, last_capability;
};

constexpr std::uint64_t kOneF64 = 0x3ff0000000000000;
constexpr std::uint64_t kOneF32 = 0x3f800000;
constexpr std::uint64_t kOnesF16 = 0x3c003c00;
constexpr std::uint64_t kOnesBf16 = 0x3f803f80;
constexpr std::uint64_t kOnesFp8 = 0x38383838;
constexpr std::uint64_t kOnesI8 = 0x01010101;
constexpr int kAny = 1000;
// The toolkit's first release with fp8 in mma.sync.
constexpr int kFirstFp8 = CUDA_VERSION >= 12040 ? 89 : kAny;

constexpr double fma(int lanes) { return 2.0 * lanes * kFmaChains * kFmaSteps; }
constexpr double mma(int m, int k) { return 2.0 * m * 8 * k / 32 * kMmaChains * kMmaSteps; }
constexpr double wgmma(int k) { return 2.0 * 64 * kWgmmaColumns * k / 128 * kWgmmaSteps; }

// A roof is the best of its probes. Which instruction is best differs from chip to chip.
constexpr std::array<PeakProbe, 18> kPeakProbes{{
    {"fma_f64", "f64", kOneF64, fma(1), 75, kAny},
    {"fma_f32", "f32", kOneF32, fma(1), 75, kAny},
    {"fma_f16", "f16", kOnesF16, fma(2), 75, kAny},
    {"fma_bf16", "bf16", kOnesBf16, fma(2), 80, kAny},
    {"mma_f64", "tensor_f64", kOneF64, mma(16, 8), 90, kAny},
    {"wgmma_tf32", "tensor_tf32", kOneF32, wgmma(8), 90, 90},
    {"wgmma_f16", "tensor_f16", kOnesF16, wgmma(16), 90, 90},
    {"wgmma_bf16", "tensor_bf16", kOnesBf16, wgmma(16), 90, 90},
    {"wgmma_fp8", "tensor_fp8", kOnesFp8, wgmma(32), 90, 90},
    {"wgmma_i8", "tensor_i8", kOnesI8, wgmma(32), 90, 90},
    {"mma_f64_k4", "tensor_f64", kOneF64, mma(8, 4), 80, kAny},
    {"mma_tf32", "tensor_tf32", kOneF32, mma(16, 8), 80, kAny},
    {"mma_f16", "tensor_f16", kOnesF16, mma(16, 16), 80, kAny},
    {"mma_f16_k8", "tensor_f16", kOnesF16, mma(16, 8), 75, kAny},
    {"mma_bf16", "tensor_bf16", kOnesBf16, mma(16, 16), 80, kAny},
    {"mma_fp8", "tensor_fp8", kOnesFp8, mma(16, 32), kFirstFp8, kAny},
    {"mma_i8", "tensor_i8", kOnesI8, mma(16, 32), 80, kAny},
    {"mma_i8_k16", "tensor_i8", kOnesI8, mma(8, 16), 75, kAny},
}};

// The compiler accepts these instructions for more chips than have them.
bool is_emulated(const PeakProbe& probe, const Gpu& gpu) {
  if (std::string_view(probe.kernel) == "mma_fp8")
    return gpu.capability >= 90 && gpu.capability < 120;
  return std::string_view(probe.roof) == "tensor_f64" && !has_f64_tensor_cores(gpu);
}

Call bind_peak(const PeakProbe& probe, const Image& image, const Arguments& in, Context& context) {
  CUfunction function = context.function(image, probe.kernel);
  // Four warps for each scheduler hide every latency, and keep a round short on slow units.
  const std::uint64_t blocks = 2ULL * context.gpu().multiprocessors;
  const std::uint64_t rounds = in.count(0);
  return {make_launch(
              function, {blocks, kBlockThreads},
              PeakArguments{rounds, probe.one_bits, in.pointer<double>(1), context.clock_slot()}),
          probe.operations_per_thread * static_cast<double>(rounds * blocks * kBlockThreads)};
}

StreamArguments stream_arguments(std::string_view pattern, const Arguments& in) {
  constexpr std::uint32_t kFirstArray = 5;
  const std::uint32_t last = in.size() - 1;
  return {.in = in.pointer<float>(kFirstArray),
          .other = pattern == "triad" ? in.pointer<float>(kFirstArray + 1) : nullptr,
          .out = in.pointer<float>(last),
          .total = in.pointer<double>(last),
          .weight = 1 / static_cast<double>(in.count(3)),
          .n = in.count(0),
          .passes = in.count(3),
          .s = static_cast<float>(in.real(4))};
}

// One block on each SM keeps its chunk for all passes, since L1 is emptied between launches.
Call bind_resident(const std::string& pattern, const char* level, const Arguments& in,
                   Context& context) {
  constexpr std::uint64_t kWarpElements = 32 * kPackBytes / sizeof(float);
  StreamArguments arrays = stream_arguments(pattern, in);
  const unsigned blocks = context.gpu().multiprocessors;
  arrays.chunk = divide_up(arrays.n, blocks * kWarpElements) * kWarpElements;
  return {make_launch(context.function(kStreamImage, pattern + "_" + level),
                      {blocks, kResidentThreads}, arrays)};
}

// Many short blocks, which the hardware deals out in order, keep the accesses in few DRAM pages.
Launch sweep(Context& context, const std::string& pattern, StreamArguments arrays, unsigned packs) {
  arrays.chunk = std::uint64_t{packs} * kBlockThreads * kPackBytes / sizeof(float);
  arrays.passes = 1;
  return make_launch(context.function(kStreamImage, pattern + "_l2"),
                     {divide_up(arrays.n, arrays.chunk), kBlockThreads}, arrays);
}

// Each pass is a launch, or a block would find its chunk in a cache.
Call bind_sweep(const std::string& pattern, unsigned packs, const Arguments& in, Context& context) {
  const StreamArguments arrays = stream_arguments(pattern, in);
  return {[pass = sweep(context, pattern, arrays, packs), passes = arrays.passes] {
    for (std::uint64_t i = 0; i < passes; ++i) pass();
  }};
}

}  // namespace

std::vector<Recipe> probe_recipes(const Gpu& gpu) {
  std::vector<Recipe> recipes;
  for (const PeakProbe& probe : kPeakProbes) {
    const std::string_view roof = probe.roof;
    if (gpu.capability < probe.first_capability || gpu.capability > probe.last_capability ||
        is_emulated(probe, gpu)) {
      continue;
    }
    const Image& image = roof.starts_with("tensor") ? kTensorPeakImage : kPeakImage;
    recipes.push_back({"probe_peak", std::string(roof.substr(roof.find('_') + 1)), probe.kernel,
                       probe.roof, std::string(RAFTER_LAUNCH_HASH) + image.revision,
                       std::bind_front(bind_peak, probe, std::cref(image))});
  }
  for (const std::string pattern : {"read", "copy", "triad", "update"}) {
    const auto add = [&](const std::string& name, std::uint32_t level, const auto& bind) {
      recipes.push_back({"probe_" + pattern, "f32", name, "",
                         std::string(RAFTER_LAUNCH_HASH) + kStreamImage.revision, bind, level});
    };
    add("through L1", RAFTER_LEVEL_L1, std::bind_front(bind_resident, pattern, "l1"));
    add("past L1", RAFTER_LEVEL_L2, std::bind_front(bind_resident, pattern, "l2"));
    for (const unsigned packs : pattern == "read" ? std::array{4U, 16U} : std::array{1U, 4U}) {
      // In place, a resident block waits for its own stores, and separate launches do better in L2
      // too.
      add(fmt::format("{} bytes a thread", packs * kPackBytes),
          RAFTER_LEVEL_DRAM | (pattern == "update" ? RAFTER_LEVEL_L2 : 0),
          std::bind_front(bind_sweep, pattern, packs));
    }
  }
  return recipes;
}

Launch make_eviction(Context& context) {
  // L2's replacement is not strictly by age, so once over its size would leave some lines.
  const std::uint64_t bytes = 4 * context.gpu().l2_bytes;
  const auto other = std::make_shared<DeviceMemory>(bytes + sizeof(double));
  const StreamArguments arrays{.in = other->pointer<float>(),
                               .total = other->pointer<double>(bytes),
                               .n = bytes / sizeof(float)};
  return owning(sweep(context, "read", arrays, kStreamDepth), other);
}

}  // namespace rafter::cuda
