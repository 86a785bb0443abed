// The cpu plugin: which backends it has, and what each runs on this machine.

#include <algorithm>
#include <array>

#include "backends/cpu/host.h"
#include "backends/cpu/processor.h"
#include "backends/cpu/quant/recipes.h"
#include "backends/cpu/session.h"

namespace rafter::cpu {
namespace {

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
  add_quant_recipes(find_set(config), backend != "parallel", recipes);
  return recipes;
}

void list_devices(std::string_view backend, const RafterVisitor& visitor) {
  find_set(backend);
  if (backend == "openblas") openblas_recipes();

  std::vector<const char*> roof_backends;
  for (const KernelSet* set : supported_sets()) roof_backends.push_back(set->name);
  roof_backends.push_back(nullptr);
  visit_host(visitor, [&](RafterDevice& device) {
    device.family = "cpu";
    device.roof_backends = roof_backends.data();
    if (backend == "parallel") device.default_threads = device.all_threads;
  });
}

void describe(const RafterConfig& config, const RafterVisitor& visitor) {
  const bool openblas = std::string_view(config.backend) == "openblas";
  describe_host(config, recipes_for(config), openblas ? "openblas" : "rafter",
                find_set(config).name, visitor);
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
