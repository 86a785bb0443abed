#pragma once

#include "backends/shaders/shader.h"

namespace rafter::wgpu {

// How to call a user's WGSL, which a compiler has accepted. Its defines set overrides, by name or
// by id. Only the buffers that the entry point reaches are bindings.
shaders::Shader reflect(const std::string& text, const RafterCode& code);

}  // namespace rafter::wgpu
