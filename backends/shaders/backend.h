#pragma once

// The plugin functions that all shader backends share.

#include "backends/shaders/device.h"
#include "backends/support/plugin.h"

namespace rafter::shaders {

void visit_adapter(const std::string& backend, const Adapter& adapter,
                   const RafterVisitor& visitor);

// `open` gives the device, which only a user's code needs.
void describe(const RafterConfig& config, const Adapter& adapter,
              Device& (&open)(const RafterConfig&), const RafterVisitor& visitor);

std::unique_ptr<RafterSession> make_session(const RafterConfig& config, Device& device);

}  // namespace rafter::shaders
