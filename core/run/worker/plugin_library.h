#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backends/rafter_backend.h"

namespace rafter {

// The libraries in the installation's plugin folder, then in the folders of RAFTER_PLUGIN_PATH.
std::vector<std::filesystem::path> find_plugins();

// Loads a plugin for the rest of the process. Throws if it is not one that this Rafter can use.
const RafterPlugin& load_plugin(const std::filesystem::path& path);

// Where the collector for CUDA programs is, if this Rafter has it.
std::optional<std::filesystem::path> find_collector();

// Loads the collector. Throws a usage Error, with the nearest name, for a metric that no chip has.
void check_metrics(const std::filesystem::path& collector, const std::vector<std::string>& names);

}  // namespace rafter
