#include "backends/cpu/host.h"

#include <sys/utsname.h>

#include <algorithm>

#include "backends/cpu/resource_limits.h"

namespace rafter::cpu {

void visit_host(const RafterVisitor& visitor, const std::function<void(RafterDevice&)>& complete) {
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

  RafterDevice device{
      .size = sizeof device,
      .name = machine.model.c_str(),
      .vendor_id = machine.vendor_id,
      .device_id = machine.signature,
      .driver_version = kernel.c_str(),
      .allowance = allowance.c_str(),
      .units = machine.cores,
      .all_threads = all_threads,
      .max_threads = static_cast<std::uint32_t>(machine.cpus.size()),
      .default_threads = 1,
      .memory_bytes = limits.memory_bytes,
      // A tenth is left, so that a large size does not set off the out-of-memory killer.
      .usable_bytes = limits.free_bytes / 10 * 9};
  complete(device);
  visitor.device(visitor.context, &device);
}

std::span<const Cpu> cpus_for(const RafterConfig& config) {
  const std::span<const Cpu> cpus = topology().cpus;
  if (config.threads == 0 || config.threads > cpus.size()) {
    throw Error(Fault::unavailable,
                fmt::format("this process may use 1 to {} threads", cpus.size()));
  }
  return cpus.first(config.threads);
}

void describe_host(const RafterConfig& config, std::span<const Recipe> recipes,
                   const char* provider, const char* roof_backend, const RafterVisitor& visitor) {
  std::vector<RafterLevel> levels;
  for (std::uint32_t level = 0; level < 3; ++level) {
    if (const auto bytes = cache_bytes(cpus_for(config), level); bytes > 0) {
      levels.push_back({.size = sizeof(RafterLevel), .level = 1U << level, .bytes = bytes});
    }
  }
  if (!levels.empty()) levels.back().flags = RAFTER_LEVEL_UNSURE;
  levels.push_back({.size = sizeof(RafterLevel), .level = RAFTER_LEVEL_DRAM});
  for (const RafterLevel& level : levels) visitor.level(visitor.context, &level);

  for (const Recipe& recipe : recipes) {
    const RafterVariant variant{.size = sizeof variant,
                                .op = recipe.op,
                                .dtype = recipe.dtype,
                                .name = recipe.name.c_str(),
                                .provider = provider,
                                .revision = recipe.revision.c_str(),
                                .roof_backend = roof_backend,
                                .roof = recipe.roof != nullptr ? recipe.roof : recipe.dtype,
                                .levels = recipe.levels};
    visitor.variant(visitor.context, &variant);
  }
}

}  // namespace rafter::cpu
