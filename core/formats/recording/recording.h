#pragma once

#include <filesystem>
#include <vector>

#include "core/model/kernel_name.h"
#include "core/model/report.h"

namespace rafter {

// What a program's processes left in their spools.
struct Recording {
  // Of the kernels that the filter matches, the longest in total first. A device has only its name,
  // UUID, capability and units.
  std::vector<Entry> entries;
  Timeline timeline;
  std::vector<Finding> findings;
  std::uint64_t dropped_records = 0;
  bool used_cuda = false;
  bool whole = true;  // Every process that used CUDA wrote all that it had.
};

// The spools in a folder, oldest first.
std::vector<std::filesystem::path> find_spools(const std::filesystem::path& folder);

Recording read_recording(const std::filesystem::path& folder, const KernelFilter& filter);

}  // namespace rafter
