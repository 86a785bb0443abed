#pragma once

// Throughput against threads or against size, on logarithmic axes.

#include <optional>
#include <string>
#include <vector>

#include "core/chart/frame.h"
#include "core/model/report.h"

namespace rafter {

struct Curves {
  struct Knot {
    std::size_t entry;
    Point at;                      // Powers of ten.
    std::optional<double> shadow;  // Its height on the dashed line.
    std::string label, note;       // On the axis, and beside it.
  };
  struct Curve {
    std::string name;
    std::vector<Knot> knots;
  };
  std::vector<Curve> curves;
  std::string x_title, y_title, shadow_name;
};

// Each has no curves if the report has nothing of the kind.
Curves thread_curves(const Report& report);
Curves size_curves(const Report& report);

// With no viewport, it takes one that holds everything.
PlaneChart lay_out_curves(const Curves& curves, std::optional<Viewport> viewport,
                          std::optional<Subject> selection, Bounds area, const Palette& palette,
                          const Font& font);

}  // namespace rafter
