// The wgpu plugin: WebGPU through wgpu-native, on Metal or on anything, and through a browser.

#include <array>

#include "backends/shaders/backend.h"
#include "backends/wgpu/provider.h"

namespace rafter::wgpu {

#ifndef RAFTER_HAS_WGPU
std::vector<shaders::Adapter> native_adapters(std::string_view /*backend*/) {
  throw Error(Fault::unavailable, "this build of Rafter has no wgpu-native", kFetchRemedy);
}

shaders::Device& native_device(std::string_view /*backend*/, std::uint32_t /*ordinal*/) {
  throw Error(Fault::failed, "there is no device to open");
}
#endif

namespace {

std::vector<shaders::Adapter> adapters_of(std::string_view backend) {
  if (backend == "web") return {web_device().adapter()};
#ifndef __APPLE__
  if (backend == "metal") {
    throw Error(Fault::unavailable, "Metal needs macOS",
                "The wgpu backend runs the same WGSL here.");
  }
#endif
  return native_adapters(backend);
}

shaders::Device& chosen_device(const RafterConfig& config) {
  const std::string_view backend = config.backend;
  return backend == "web" ? web_device() : native_device(backend, config.device);
}

void list_devices(std::string_view backend, const RafterVisitor& visitor) {
  for (const auto& adapter : adapters_of(backend))
    shaders::visit_adapter(std::string(backend), adapter, visitor);
}

void describe(const RafterConfig& config, const RafterVisitor& visitor) {
  shaders::describe(config, adapters_of(config.backend).at(config.device), chosen_device, visitor);
}

std::unique_ptr<RafterSession> open(const RafterConfig& config) {
  return shaders::make_session(config, chosen_device(config));
}

constexpr std::array<const char*, 4> kBackends{"wgpu", "metal", "web", nullptr};
constexpr RafterPlugin kPlugin = plugin::make_table<list_devices, describe, open>(kBackends.data());

}  // namespace
}  // namespace rafter::wgpu

const RafterPlugin* rafter_plugin() { return &rafter::wgpu::kPlugin; }
