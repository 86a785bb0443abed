// The cuda plugin: which backends it has, and what each runs on this machine.

#include <algorithm>
#include <array>

#include "backends/cuda/management.h"
#include "backends/cuda/session.h"
#include "backends/cuda/user/user_recipe.h"

namespace rafter::cuda {
namespace {

constexpr int kOldestCapability = 75;

bool is_cublas(std::string_view backend) { return backend == "cublas"; }

std::vector<Recipe> recipes_for(const RafterConfig& config) {
  const Gpu& gpu = gpus().at(config.device);
  if (gpu.capability < kOldestCapability) {
    throw Error(Fault::unavailable,
                fmt::format("{} is older than compute capability 7.5", gpu.name));
  }
  if (config.code != nullptr) return {user_recipe(*config.code, gpu)};
  if (is_cublas(config.backend)) return cublas_recipes(gpu);
  std::vector<Recipe> recipes = kernel_recipes(gpu);
  std::ranges::move(gemm_recipes(gpu), std::back_inserter(recipes));
  std::ranges::move(probe_recipes(gpu), std::back_inserter(recipes));
  return recipes;
}

void list_devices(std::string_view backend, const RafterVisitor& visitor) {
  for (const Gpu& gpu : gpus()) {
    if (is_cublas(backend)) cublas_recipes(gpu);
    constexpr std::array<const char*, 2> kRoofBackends{"cuda", nullptr};
    const std::string capability = fmt::format("{}.{}", gpu.capability / 10, gpu.capability % 10);
    const std::string version = driver_version();
    const RafterDevice device{.size = sizeof device,
                              .family = "cuda",
                              .name = gpu.name.c_str(),
                              .vendor_id = 0x10de,
                              .device_id = pci_device_id(gpu.bus_id),
                              .compute_capability = capability.c_str(),
                              .driver_version = version.c_str(),
                              .uuid = gpu.uuid.c_str(),
                              .units = gpu.multiprocessors,
                              .memory_bytes = gpu.memory_bytes,
                              .usable_bytes = gpu.memory_bytes,
                              .roof_backends = kRoofBackends.data(),
                              .flags = RAFTER_DEVICE_OWN_MEMORY};
    visitor.device(visitor.context, &device);
  }
}

void describe(const RafterConfig& config, const RafterVisitor& visitor) {
  const Gpu& gpu = gpus().at(config.device);
  const auto add_level = [&](const char* name, std::uint32_t id, std::uint32_t flags,
                             std::uint64_t bytes) {
    const Peak peak = theoretical_peak(gpu, name);
    const RafterLevel level{sizeof level, id, flags, bytes, peak.value, peak.basis.c_str()};
    visitor.level(visitor.context, &level);
  };
  add_level("l1", RAFTER_LEVEL_L1, RAFTER_LEVEL_TRANSIENT, gpu.l1_bytes * gpu.multiprocessors);
  add_level("l2", RAFTER_LEVEL_L2, 0, gpu.l2_bytes);
  add_level("dram", RAFTER_LEVEL_DRAM, 0, gpu.memory_bytes);

  for (const Recipe& recipe : recipes_for(config)) {
    const Peak peak = recipe.op == "probe_peak" ? theoretical_peak(gpu, recipe.roof) : Peak();
    const RafterVariant variant{.size = sizeof variant,
                                .op = recipe.op.c_str(),
                                .dtype = recipe.dtype.c_str(),
                                .name = recipe.name.c_str(),
                                .provider = is_cublas(config.backend) ? "cublas" : "rafter",
                                .revision = recipe.revision.c_str(),
                                .roof_backend = "cuda",
                                .roof = recipe.roof.c_str(),
                                .levels = recipe.levels,
                                .peak = peak.value,
                                .peak_basis = peak.basis.c_str()};
    visitor.variant(visitor.context, &variant);
  }
}

std::unique_ptr<RafterSession> open(const RafterConfig& config) {
  return make_session(gpus().at(config.device), recipes_for(config));
}

constexpr std::array<const char*, 3> kBackends{"cuda", "cublas", nullptr};
constexpr RafterPlugin kPlugin = plugin::make_table<list_devices, describe, open>(kBackends.data());

}  // namespace
}  // namespace rafter::cuda

const RafterPlugin* rafter_plugin() { return &rafter::cuda::kPlugin; }
