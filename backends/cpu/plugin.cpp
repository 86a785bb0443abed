// The cpu plugin: which backends it has, and what each runs on this machine.

#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "backends/cpu/resource_limits.h"
#include "backends/cpu/session.h"

namespace rafter::cpu {
namespace {

// Those that this CPU and its operating system support, the widest last.
std::vector<const KernelSet*> supported_sets() {
  std::vector<const KernelSet*> sets{&kScalar, &kSse2};
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(&kAvx2);
  if (__builtin_cpu_supports("avx512f")) sets.push_back(&kAvx512);
  return sets;
}

const KernelSet& find_set(std::string_view name) {
  const auto sets = supported_sets();
  if (name == "parallel" || name == "openblas") return *sets.back();
  const auto found = std::ranges::find(sets, name, [](const KernelSet* set) { return set->name; });
  if (found != sets.end()) return **found;
  throw Error(Fault::unavailable, fmt::format("this CPU does not have {}", name),
              fmt::format("Its widest instruction set is {}.", sets.back()->name));
}

const KernelSet& find_set(const RafterConfig& config) {
  const bool chosen = config.arch != nullptr && std::string_view(config.backend) == "parallel";
  return find_set(chosen ? config.arch : config.backend);
}

std::vector<Recipe> recipes_for(const RafterConfig& config) {
  const std::string_view backend = config.backend;
  if (backend == "openblas") return openblas_recipes();
  std::vector<Recipe> recipes = kernel_recipes(find_set(config));
  if (backend != "parallel")
    std::ranges::move(probe_recipes(find_set(config)), std::back_inserter(recipes));
  return recipes;
}

std::span<const Cpu> cpus_for(const RafterConfig& config) {
  const std::span<const Cpu> cpus = topology().cpus;
  if (config.threads == 0 || config.threads > cpus.size()) {
    throw Error(Fault::unavailable,
                fmt::format("this process may use 1 to {} threads", cpus.size()));
  }
  return cpus.first(config.threads);
}

void list_devices(std::string_view backend, const RafterVisitor& visitor) {
  find_set(backend);
  if (backend == "openblas") openblas_recipes();

  const Topology& machine = topology();
  const Limits limits = read_limits();
  std::uint32_t all_threads = machine.allowed_cores;
  std::string allowance = "CPUs " + machine.allowed_list;
  if (limits.cpu_quota) {
    all_threads = std::clamp(static_cast<std::uint32_t>(*limits.cpu_quota), 1U, all_threads);
    allowance += fmt::format(", quota {:g}", *limits.cpu_quota);
  }
  utsname system{};
  uname(&system);
  const std::string kernel = fmt::format("{} {}", system.sysname, system.release);
  std::vector<const char*> roof_backends;
  for (const KernelSet* set : supported_sets()) roof_backends.push_back(set->name);
  roof_backends.push_back(nullptr);

  const RafterDevice device{
      .size = sizeof device,
      .family = "cpu",
      .name = machine.model.c_str(),
      .vendor_id = machine.vendor_id,
      .device_id = machine.signature,
      .driver_version = kernel.c_str(),
      .allowance = allowance.c_str(),
      .units = machine.cores,
      .all_threads = all_threads,
      .max_threads = static_cast<std::uint32_t>(machine.cpus.size()),
      .default_threads = backend == "parallel" ? all_threads : 1,
      .memory_bytes = limits.memory_bytes,
      // A tenth is left, so that a large size does not set off the out-of-memory killer.
      .usable_bytes = limits.free_bytes / 10 * 9,
      .roof_backends = roof_backends.data()};
  visitor.device(visitor.context, &device);
}

void describe(const RafterConfig& config, const RafterVisitor& visitor) {
  std::vector<RafterLevel> levels;
  for (std::uint32_t level = 0; level < 3; ++level) {
    if (const auto bytes = cache_bytes(cpus_for(config), level); bytes > 0) {
      levels.push_back({.size = sizeof(RafterLevel), .level = 1U << level, .bytes = bytes});
    }
  }
  if (!levels.empty()) levels.back().flags = RAFTER_LEVEL_UNSURE;
  levels.push_back({.size = sizeof(RafterLevel), .level = RAFTER_LEVEL_DRAM});
  for (const RafterLevel& level : levels) visitor.level(visitor.context, &level);

  const bool openblas = std::string_view(config.backend) == "openblas";
  for (const Recipe& recipe : recipes_for(config)) {
    const RafterVariant variant{.size = sizeof variant,
                                .op = recipe.op,
                                .dtype = recipe.dtype,
                                .name = recipe.name.c_str(),
                                .provider = openblas ? "openblas" : "rafter",
                                .revision = recipe.revision.c_str(),
                                .roof_backend = find_set(config).name,
                                .roof = recipe.dtype,
                                .levels = recipe.levels};
    visitor.variant(visitor.context, &variant);
  }
}

std::unique_ptr<RafterSession> open(const RafterConfig& config) {
  return make_session(cpus_for(config), recipes_for(config));
}

constexpr std::array<const char*, 8> kBackends{"scalar", "sse2",     "avx2",     "avx512",
                                               "neon",   "parallel", "openblas", nullptr};
constexpr RafterPlugin kPlugin = plugin::make_table<list_devices, describe, open>(kBackends.data());

}  // namespace
}  // namespace rafter::cpu

const RafterPlugin* rafter_plugin() { return &rafter::cpu::kPlugin; }
