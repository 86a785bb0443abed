#pragma once

#include <span>
#include <string>

#include "core/model/backend_status.h"
#include "core/model/ptx.h"
#include "core/model/report.h"

namespace rafter::cli {

struct Layout {
  bool all_roofs = false;   // Otherwise only a report of nothing else shows its roofs.
  std::size_t top = 20;     // The most kernels of a program to list.
  std::size_t details = 0;  // How many entries, from the first, are described in full.
};

std::string report_text(const Report& report, const Layout& layout);
std::string ptx_text(std::span<const PtxFile> files);
std::string machine_text(const Machine& machine);

}  // namespace rafter::cli
