#pragma once

#include <string>

#include "core/model/backend_status.h"
#include "core/model/report.h"

namespace rafter::cli {

// Without `all_roofs`, only a report with no entries shows its roofs.
std::string report_text(const Report& report, bool all_roofs);
std::string machine_text(const Machine& machine);

}  // namespace rafter::cli
