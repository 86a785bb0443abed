#pragma once

// The two implementations of WebGPU: wgpu-native, and a browser.

#include <optional>
#include <vector>

#include "backends/shaders/device.h"

namespace rafter::wgpu {

inline constexpr const char* kFetchRemedy =
    "Run `./dev runtimes`, which fetches it and builds again.";

// A device that takes WGSL.
class WebGpuDevice : public shaders::Device {
 public:
  using Device::Device;

  shaders::Shader translate(const shaders::Kernel& kernel) final;
  shaders::Shader load(const RafterCode& code) final;

 protected:
  // Throws a usage Error, with the file and the line, unless the text compiles.
  virtual void check(const std::string& text, const std::string& path) = 0;
};

// WebGPU tells neither a device's UUID nor its memory, and on Linux it runs on Vulkan, which does.
// `earlier` is the adapters that have been completed already.
shaders::Adapter completed(shaders::Adapter adapter, std::span<const shaders::Adapter> earlier);

// The adapters of "wgpu" or "metal", in order of rank. Throws an unavailable Error if there is
// none.
std::vector<shaders::Adapter> native_adapters(std::string_view backend);
shaders::Device& native_device(std::string_view backend, std::uint32_t ordinal);

// The first call starts the browser, which lasts as long as the process.
shaders::Device& web_device();

}  // namespace rafter::wgpu
