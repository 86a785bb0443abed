#pragma once

// Which of a report's roofs a chart shows. All of them at once are a thicket.

#include <optional>
#include <vector>

#include "core/model/report.h"
#include "core/model/subject.h"

namespace rafter {

// Those of the report's roofs and entries, in the order that they first appear.
std::vector<Resources> resources_of(const Report& report);

// All roofs of `only`, if that is given. Otherwise those that the entries are held to, with every
// level for the selected one; and without entries each device's main roofs.
std::vector<const Roof*> choose_roofs(const Report& report, const std::optional<Resources>& only,
                                      std::optional<Subject> selection);

}  // namespace rafter
