#pragma once

// What the collector recorded on an H100, of the programs in tests/gpu and the corpus's workloads.

#include <filesystem>
#include <string>
#include <vector>

#include "core/model/report.h"

namespace rafter::test {

// The folder of spools.
std::filesystem::path recording(const std::string& name);
// Analysed under that H100's roofs, as the worker would.
Report recorded_report(const std::string& name, const std::string& filter = "");
// A command that gives Rafter a recording as if it had made it.
std::vector<std::string> replaying(const std::string& name);

}  // namespace rafter::test
