#pragma once

#include "backends/vulkan/glsl.h"
#include "backends/vulkan/instance.h"

namespace rafter::vulkan {

// Whether a file is meant to be SPIR-V, however damaged.
bool is_spirv(std::string_view bytes, std::string_view path);

std::vector<std::uint32_t> words_of(std::string_view bytes);

// Checks a user's module, sets its specialisation constants by name or by id, and reads how it is
// called. Throws a usage Error if it is invalid, and an unavailable one if `gpu` cannot run it.
shaders::Shader reflect(std::string_view bytes, const RafterCode& code, const Defines& constants,
                        const Gpu& gpu);

}  // namespace rafter::vulkan
