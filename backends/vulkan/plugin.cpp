// The vulkan plugin.

#include <array>

#include "backends/shaders/backend.h"
#include "backends/vulkan/device.h"

namespace rafter::vulkan {
namespace {

shaders::Device& chosen_device(const RafterConfig& config) {
  return device_of(gpus().at(config.device));
}

void list_devices(std::string_view backend, const RafterVisitor& visitor) {
  for (const Gpu& gpu : gpus()) shaders::visit_adapter(std::string(backend), gpu.adapter, visitor);
}

void describe(const RafterConfig& config, const RafterVisitor& visitor) {
  shaders::describe(config, gpus().at(config.device).adapter, chosen_device, visitor);
}

std::unique_ptr<RafterSession> open(const RafterConfig& config) {
  return shaders::make_session(config, chosen_device(config));
}

constexpr std::array<const char*, 2> kBackends{"vulkan", nullptr};
constexpr RafterPlugin kPlugin = plugin::make_table<list_devices, describe, open>(kBackends.data());

}  // namespace
}  // namespace rafter::vulkan

const RafterPlugin* rafter_plugin() { return &rafter::vulkan::kPlugin; }
