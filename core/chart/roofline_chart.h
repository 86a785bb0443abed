#pragma once

#include <optional>

#include "core/chart/frame.h"
#include "core/chart/roof_choice.h"
#include "core/model/report.h"

namespace rafter {

struct RooflineView {
  std::optional<Viewport> viewport;  // Unset: one that holds everything.
  std::optional<Resources> only;
  std::optional<Subject> selection;
};

// Intensity across, FLOP/s up.
PlaneChart lay_out_roofline(const Report& report, const RooflineView& view, Bounds area,
                            const Palette& palette, const Font& font);

}  // namespace rafter
