#pragma once

#include <set>

#include "collectors/cpu/estimate.h"
#include "core/model/entry.h"

namespace rafter::sampling {

struct Function {
  std::string name;  // Mangled, or else the module's and an address: "libm.so.6+0x1a2b0".
  std::string module;
  std::uint64_t samples = 0;
  double cpu_ns = 0;
  double threads = 1;  // How many run it at once, on average.
  std::set<pid_t> processes;
  std::vector<SourceLine> hot_lines;
  Estimate estimate;
};

// Every function that has a sample, the longest first.
std::vector<Function> find_functions(const Evidence& evidence);

}  // namespace rafter::sampling
