#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/chart/axis.h"
#include "core/chart/draw_list.h"

namespace rafter {

struct Viewport {
  Span x, y;
};

// A chart of points, with the part of their plane that it shows.
struct PlaneChart {
  DrawList list;
  Viewport viewport;
};

// The legend, grid and axes of such a chart, made in that order, and the way from its plane to
// pixels.
class Frame {
 public:
  Frame(Bounds area, Viewport viewport, const Palette& palette, const Font& font);

  // Returns the middle of the item's swatch, which the caller draws. The plot moves down to fit.
  Point add_to_legend(const std::string& text);
  [[nodiscard]] bool has_room() const;
  // About how many labels fit along each axis.
  [[nodiscard]] int most_x_labels() const;
  [[nodiscard]] int most_y_labels() const;
  void draw_axes(const std::vector<Tick>& x, const std::string& x_title, const std::vector<Tick>& y,
                 const std::string& y_title);

  [[nodiscard]] Point pixel(Point at) const;
  // The part of a straight line that is in view, if any, in pixels.
  [[nodiscard]] std::optional<Line> clip(Point from, Point to) const;

  [[nodiscard]] DrawList& list() { return chart_.list; }
  [[nodiscard]] const Viewport& viewport() const { return chart_.viewport; }
  PlaneChart finish() { return std::move(chart_); }

 private:
  PlaneChart chart_;
  const Palette* palette_;
  const Font* font_;
  Point legend_;  // Where its next item starts.
};

}  // namespace rafter
