#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/ptx.h"
#include "core/model/report.h"

namespace rafter {

enum class UsePtxas : std::uint8_t { if_quick, always, never };
constexpr auto enum_names(UsePtxas) { return name_list("auto", "always", "never"); }

struct ExplainRequest {
  std::vector<std::string> paths;
  std::string kernel_filter;
  UsePtxas ptxas = UsePtxas::if_quick;
  // For the occupancy.
  std::optional<std::uint64_t> block, dynamic_shared_bytes;
};

struct Explanation {
  std::vector<PtxFile> files;
  std::vector<Finding> findings;
};

// Reads the files, and asks ptxas about their kernels. Throws a usage Error for a bad file.
Explanation explain_ptx(const ExplainRequest& request);

}  // namespace rafter
