#pragma once

#include <optional>
#include <string>

#include "core/model/backend_status.h"
#include "core/model/report.h"

namespace rafter::cli {

struct ReportView {
  bool all_roofs = false;  // Otherwise only a report with no entries shows its roofs.
  std::optional<std::size_t> reference;
};

std::string report_text(const Report& report, const ReportView& view);
std::string machine_text(const Machine& machine);

}  // namespace rafter::cli
