#pragma once

#include <filesystem>
#include <vector>

#include "core/measure/entry_measurement.h"
#include "core/model/report.h"
#include "core/targets/request.h"

namespace rafter {

// Runs a timed entry's job again in a process that the collector watches, and adds what it counts.
// Bytes are those of all the kernels of a call, and the other figures are the longest one's.
std::vector<Finding> count_entry(EntryJob job, const Request& request,
                                 const std::filesystem::path& plugin, int client_fd, Entry& entry);

}  // namespace rafter
