#pragma once

#include "backends/vulkan/context.h"

namespace rafter::vulkan {

// Memory that a pipeline can bind.
struct BoundMemory : shaders::Memory {
  Allocation allocation;
};

struct RecordedDispatch : shaders::Dispatch {
  virtual void bind(VkCommandBuffer commands) const = 0;
  shaders::Extents grid{};
};

// Its ranges must be of BoundMemory, and its dispatches are RecordedDispatch.
std::unique_ptr<shaders::Pipeline> make_pipeline(const Context& context,
                                                 const shaders::Shader& shader);

}  // namespace rafter::vulkan
