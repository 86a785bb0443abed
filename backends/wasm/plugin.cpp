// The wasm plugin: one thread of the host's CPU, under wasmtime.

#include <algorithm>
#include <array>

#include "backends/cpu/host.h"
#include "backends/cpu/session.h"
#include "backends/wasm/linear_memory.h"
#include "backends/wasm/programs.h"

namespace rafter::wasm {
namespace {

constexpr std::array<const char*, 2> kBackends{"wasm", nullptr};

Program program_for(const RafterConfig& config) {
  if (config.threads != 1) throw Error(Fault::unavailable, "wasm runs on one thread");
  return config.code != nullptr ? user_program(*config.code) : built_in_program();
}

void list_devices(std::string_view /*backend*/, const RafterVisitor& visitor) {
#ifdef __x86_64__
  // Without it, wasmtime stops at an illegal instruction.
  if (!__builtin_cpu_supports("sse4.2"))
    throw Error(Fault::unavailable, "wasmtime needs a CPU with SSE4.2");
#endif
  built_in_program();
  c::api();
  cpu::visit_host(visitor, [](RafterDevice& device) {
    // For the module's stack, the kernels' scratch memory and the alignment of buffers.
    constexpr std::uint64_t kReservedBytes = 32 << 20;
    device.family = "wasm";
    device.driver_version = "wasmtime " RAFTER_WASMTIME_VERSION;
    device.all_threads = device.max_threads = 1;
    device.usable_bytes = std::min(device.usable_bytes, LinearMemory::kMostBytes - kReservedBytes);
    device.roof_backends = kBackends.data();
  });
}

void describe(const RafterConfig& config, const RafterVisitor& visitor) {
  const bool own = config.code == nullptr;
  cpu::describe_host(config, program_for(config).recipes, own ? "rafter" : nullptr,
                     own ? kBackends[0] : nullptr, visitor);
}

std::unique_ptr<RafterSession> open(const RafterConfig& config) {
  auto [recipes, mapper] = program_for(config);
  // This compiles the built-in module, whose compiler's threads must not inherit a pinned mask.
  if (config.code == nullptr) mapper(0);
  return cpu::make_session(cpu::cpus_for(config), std::move(recipes), std::move(mapper));
}

constexpr RafterPlugin kPlugin = plugin::make_table<list_devices, describe, open>(kBackends.data());

}  // namespace
}  // namespace rafter::wasm

const RafterPlugin* rafter_plugin() { return &rafter::wasm::kPlugin; }
