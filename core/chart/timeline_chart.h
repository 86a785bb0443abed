#pragma once

#include <optional>
#include <string>

#include "core/chart/axis.h"
#include "core/chart/draw_list.h"
#include "core/model/report.h"

namespace rafter {

struct TimelineView {
  std::optional<Span> time_ns;  // Unset: all of it.
  double scroll = 0;            // In pixels, of rows that do not all fit.
  std::optional<Subject> selection;
};

struct TimelineChart {
  DrawList list;
  Span time_ns;  // These two are the view's, held within the timeline.
  double scroll = 0;
};

// A row for each track. Events narrower than a few pixels are folded into one bar, so the work
// grows with the width and not with their number. The report must have a timeline.
TimelineChart lay_out_timeline(const Report& report, const TimelineView& view, Bounds area,
                               const Palette& palette, const Font& font);

// The bar at the pointer, or very near it.
const Bar* bar_at(const DrawList& list, Point pointer);
// What a bar stands for, in a few lines.
std::string describe(const Timeline& timeline, const Bar& bar);

}  // namespace rafter
