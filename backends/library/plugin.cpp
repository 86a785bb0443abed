// The library plugin: a function of a user's shared library, on the host's CPU.

#include <array>

#include "backends/cpu/host.h"
#include "backends/cpu/session.h"
#include "backends/library/foreign_call.h"
#include "backends/library/shared_object.h"

namespace rafter::library {
namespace {

// A library sizes its thread pool as it loads, from the CPUs that it may use. Holding it to those
// of the session keeps it under the roofs that it is judged by.
void confine(std::span<const cpu::Cpu> cpus) {
  cpu::CpuMask mask(cpus[0]);
  for (const cpu::Cpu& own : cpus) CPU_SET_S(own.os_index, mask.bytes(), mask.data());
  mask.apply_to_this_thread();
}

Function load(const RafterConfig& config) {
  if (config.code == nullptr)
    throw Error(Fault::unavailable, "it has no built-in kernels", "Use `rafter profile library`.");
  confine(cpu::cpus_for(config));
  return load_function(*config.code);
}

void list_devices(std::string_view /*backend*/, const RafterVisitor& visitor) {
  cpu::visit_host(visitor, [](RafterDevice& device) { device.family = "cpu"; });
}

void describe(const RafterConfig& config, const RafterVisitor& visitor) {
  const Function function = load(config);
  const RafterVariant variant{
      .size = sizeof variant, .op = function.name.c_str(), .revision = function.revision.c_str()};
  visitor.variant(visitor.context, &variant);
}

std::unique_ptr<RafterSession> open(const RafterConfig& config) {
  const auto bind = [function = load(config).address](const plugin::Arguments& arguments,
                                                      cpu::Team& team) {
    confine(team.cpus());
    return cpu::Call{bind_foreign(function, arguments)};
  };
  return cpu::make_session(cpu::cpus_for(config), {{.bind = bind}});
}

constexpr std::array<const char*, 2> kBackends{"library", nullptr};
constexpr RafterPlugin kPlugin = plugin::make_table<list_devices, describe, open>(kBackends.data());

}  // namespace
}  // namespace rafter::library

const RafterPlugin* rafter_plugin() { return &rafter::library::kPlugin; }
