#pragma once

#include <vector>

#include "core/analysis/phases.h"
#include "core/model/report.h"

namespace rafter {

// What to try in a report that has a timeline and timed entries: the steady state's advice by the
// time that it could save, and then the warm-up's.
std::vector<Advice> advise(const Report& report, const Phases& phases);

// Its two halves. Neither ranks its advice, or sets a saving's share.
std::vector<Advice> advise_on_timeline(const Timeline& timeline, const Phases& phases);
std::vector<Advice> advise_on_kernels(const Report& report, const Phases& phases);

}  // namespace rafter
