#pragma once

// A timeline in the report format. docs/report-format.md describes its chunks.

#include "core/formats/rafter_report/fields.h"
#include "core/model/timeline.h"

namespace rafter {

inline constexpr std::uint64_t kMostTimelineEvents = 200'000'000;

Json timeline_to_value(const Timeline& timeline);
// Throws a usage Error unless every position in it is in range, and every track in order.
Timeline timeline_from_value(const Json& json);

}  // namespace rafter
