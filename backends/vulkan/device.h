#pragma once

#include "backends/vulkan/instance.h"

namespace rafter::vulkan {

// Opened on first use, and for the rest of the process.
shaders::Device& device_of(const Gpu& gpu);

}  // namespace rafter::vulkan
