#pragma once

// What one selection lights up in each view.

#include <optional>
#include <vector>

#include "core/model/report.h"
#include "core/model/subject.h"

namespace rafter {

// An entry is itself, a piece of advice is its kernels, and a kernel's label all of that name.
std::vector<bool> selected_entries(const Report& report, std::optional<Subject> selection);
// For each label of the report's timeline.
std::vector<bool> selected_labels(const Report& report, std::optional<Subject> selection);

// What a click on an event with this label selects.
Subject subject_of(const Timeline& timeline, std::uint32_t label);

}  // namespace rafter
