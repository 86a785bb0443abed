#pragma once

#include <optional>

#include "core/chart/axis.h"
#include "core/chart/draw_list.h"
#include "core/chart/roof_choice.h"
#include "core/model/report.h"

namespace rafter {

// Intensity across, FLOP/s up.
struct Viewport {
  Span x, y;
};

struct RooflineView {
  std::optional<Viewport> viewport;  // Unset: one that holds everything.
  std::optional<Resources> only;
  std::optional<Subject> selection;
};

struct RooflineChart {
  DrawList list;
  Viewport viewport;
};

RooflineChart lay_out_roofline(const Report& report, const RooflineView& view, Bounds area,
                               const Palette& palette, const Font& font);

}  // namespace rafter
