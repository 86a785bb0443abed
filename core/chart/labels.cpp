#include "core/chart/labels.h"

#include <algorithm>
#include <cmath>

namespace rafter {

LabelPlacer::LabelPlacer(DrawList& list, Font font)
    : list_(&list), font_(std::move(font)), radius_(font_.height / 2) {
  for (const Mark& mark : list.marks) {
    if (mark.subject) taken_.push_back(mark.centre);
  }
}

void LabelPlacer::along(const Line& line, const std::string& text) {
  const double length = std::hypot(line.to.x - line.from.x, line.to.y - line.from.y);
  if (length < 1) return;
  const Point back{(line.from.x - line.to.x) / length, (line.from.y - line.to.y) / length};
  const double radians = std::atan(back.y / back.x);
  const double width = font_.width(text);
  constexpr double kStep = 8;
  std::vector<Text> candidates;
  // Against the line if it can be, and otherwise clear of the points that sit on the line.
  for (const double gap : {radius_ + 2, (2 * radius_) + 1}) {
    for (int step = 1; (step * kStep) + width <= length; ++step) {
      for (const double lift : {gap, -gap}) {
        const double shift = (step * kStep) + (width / 2);
        candidates.push_back({text,
                              {line.to.x + (back.x * shift) + (std::sin(radians) * lift),
                               line.to.y + (back.y * shift) - (std::cos(radians) * lift)},
                              line.colour,
                              radians});
      }
    }
  }
  place_first_free(candidates);
}

void LabelPlacer::beside(const Mark& mark, const std::string& text) {
  const double gap = (2 * radius_) + 1 + (mark.ringed ? mark.radius : 0);
  const double reach = (font_.width(text) / 2) + gap - radius_;
  std::vector<Text> candidates;
  for (const Point offset : {Point{reach + 2, 0},
                             {-reach - 2, 0},
                             {reach, radius_},
                             {-reach, radius_},
                             {reach, -radius_},
                             {-reach, -radius_},
                             {0, gap},
                             {0, -gap}}) {
    candidates.push_back({text, {mark.centre.x + offset.x, mark.centre.y + offset.y}, mark.colour});
  }
  place_first_free(candidates);
}

void LabelPlacer::place_first_free(const std::vector<Text>& candidates) {
  if (candidates.empty()) return;
  const double width = font_.width(candidates[0].text);
  for (const bool mind_lines : {true, false}) {
    for (const Text& candidate : candidates) {
      const auto discs = footprint(candidate, width);
      if (!is_free(discs, mind_lines)) continue;
      taken_.insert(taken_.end(), discs.begin(), discs.end());
      list_->texts.push_back(candidate);
      return;
    }
  }
}

std::vector<Point> LabelPlacer::footprint(const Text& text, double width) const {
  const double reach = std::max((width - radius_) / 2, 0.0);
  const int gaps = static_cast<int>(2 * reach / radius_) + 1;
  std::vector<Point> discs;
  for (int i = 0; i <= gaps; ++i) {
    const double offset = reach * ((2.0 * i / gaps) - 1);
    discs.push_back({text.centre.x + (offset * std::cos(text.radians)),
                     text.centre.y + (offset * std::sin(text.radians))});
  }
  return discs;
}

bool LabelPlacer::is_free(const std::vector<Point>& discs, bool mind_lines) const {
  const Bounds& plot = list_->plot;
  const Bounds inside{plot.left + radius_, plot.top + radius_, plot.right - radius_,
                      plot.bottom - radius_};
  return std::ranges::all_of(discs, [&](Point disc) {
    const auto touches_label = [&](Point other) {
      return std::abs(other.x - disc.x) < 2 * radius_ &&
             std::hypot(other.x - disc.x, other.y - disc.y) < 2 * radius_;
    };
    const auto touches_roof = [&](const Line& line) {
      return line.subject && distance(disc, line) < radius_;
    };
    return inside.contains(disc) && std::ranges::none_of(taken_, touches_label) &&
           !(mind_lines && std::ranges::any_of(list_->lines, touches_roof));
  });
}

}  // namespace rafter
