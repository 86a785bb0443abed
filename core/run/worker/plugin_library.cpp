#include "core/run/worker/plugin_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/model/error.h"
#include "core/model/quantity.h"
#include "core/run/process.h"

namespace rafter {
namespace fs = std::filesystem;

std::vector<fs::path> find_plugins() {
  std::vector<fs::path> folders{executable_folder().parent_path() / RAFTER_PLUGIN_DIR};
  if (const char* list = std::getenv("RAFTER_PLUGIN_PATH")) {
    // In PATH an empty item means the working directory. Here it means nothing.
    for (const auto& folder : split(list, ":")) {
      if (!folder.empty()) folders.emplace_back(folder);
    }
  }
  std::vector<fs::path> plugins;
  for (const auto& folder : folders) {
    const auto first = std::ssize(plugins);
    std::error_code unreadable;
    for (const auto& file : fs::directory_iterator(folder, unreadable)) {
      const fs::path path = fs::weakly_canonical(file.path(), unreadable);
      if (file.path().extension() == ".so" && std::ranges::count(plugins, path) == 0) {
        plugins.push_back(path);
      }
    }
    std::sort(plugins.begin() + first, plugins.end());
  }
  return plugins;
}

const RafterPlugin& load_plugin(const fs::path& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error(Fault::unavailable, dlerror());
  const auto entry = reinterpret_cast<decltype(&rafter_plugin)>(dlsym(library, "rafter_plugin"));
  const RafterPlugin* plugin = entry == nullptr ? nullptr : entry();
  if (plugin == nullptr) throw Error(Fault::unavailable, "it has no rafter_plugin()");
  if (plugin->version != RAFTER_PLUGIN_VERSION || plugin->size < sizeof(RafterPlugin)) {
    throw Error(Fault::unavailable,
                fmt::format("it has version {} of the plugin interface, and this Rafter has {}",
                            plugin->version, RAFTER_PLUGIN_VERSION),
                "Build it against this Rafter's rafter_backend.h.");
  }
  return *plugin;
}

}  // namespace rafter
