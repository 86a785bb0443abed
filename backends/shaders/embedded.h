#pragma once

#include <string_view>

namespace rafter::shaders {

// The text of a file that is built into the plugin, by its name.
std::string_view embedded(std::string_view name);

}  // namespace rafter::shaders
