// A plugin that cannot be loaded: it is from the future, or it crashes first.

#include <csignal>

#include "backends/rafter_backend.h"

const RafterPlugin* rafter_plugin() {
  if (RAFTER_CRASH) std::raise(SIGSEGV);
  static const RafterPlugin plugin{.size = sizeof plugin, .version = RAFTER_PLUGIN_VERSION + 1};
  return &plugin;
}
