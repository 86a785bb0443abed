#pragma once

#include <filesystem>
#include <vector>

#include "backends/rafter_backend.h"

namespace rafter {

// The libraries in the installation's plugin folder, then in the folders of RAFTER_PLUGIN_PATH.
std::vector<std::filesystem::path> find_plugins();

// Loads a plugin for the rest of the process. Throws if it is not one that this Rafter can use.
const RafterPlugin& load_plugin(const std::filesystem::path& path);

}  // namespace rafter
