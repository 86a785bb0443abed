#pragma once

#include <string>
#include <vector>

#include "core/chart/draw_list.h"

namespace rafter {

// Finds places for labels inside the plot, clear of the marks and of each other, and clear of the
// roofs where there is room. A label that fits nowhere is left out.
class LabelPlacer {
 public:
  // `list` already has its lines and marks, and gets the labels.
  LabelPlacer(DrawList& list, Font font);

  // Beside the line, as near as possible to its `to` end.
  void along(const Line& line, const std::string& text);
  void beside(const Mark& mark, const std::string& text);

 private:
  void place_first_free(const std::vector<Text>& candidates);
  [[nodiscard]] std::vector<Point> footprint(const Text& text, double width) const;
  [[nodiscard]] bool is_free(const std::vector<Point>& discs, bool mind_lines) const;

  DrawList* list_;
  Font font_;
  // A label counts as a row of discs as high as its letters, whatever its angle.
  double radius_;
  std::vector<Point> taken_;
};

}  // namespace rafter
