#pragma once

// What the plugins that run on the host's CPU say about it.

#include <functional>
#include <span>

#include "backends/cpu/recipe.h"

namespace rafter::cpu {

// Visits the CPU, with every thread and byte that this process may use, once `complete` has added
// its family and what else is the plugin's own.
void visit_host(const RafterVisitor& visitor, const std::function<void(RafterDevice&)>& complete);

// Where a session's threads run.
std::span<const Cpu> cpus_for(const RafterConfig& config);

// Visits the memory levels of a session's CPUs, and then its variants.
void describe_host(const RafterConfig& config, std::span<const Recipe> recipes,
                   const char* provider, const char* roof_backend, const RafterVisitor& visitor);

}  // namespace rafter::cpu
