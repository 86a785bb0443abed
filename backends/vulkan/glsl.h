#pragma once

#include <map>
#include <string>

namespace rafter::vulkan {

using Defines = std::map<std::string, std::string>;

// Removes and returns the defines that are not specialisation constants of `text`.
Defines take_macros(const std::string& text, Defines& defines);

// SPIR-V, or a usage Error with the compiler's messages. Includes are found beside their includer.
std::string compile_glsl(const std::string& text, const std::string& path, const Defines& macros);

}  // namespace rafter::vulkan
