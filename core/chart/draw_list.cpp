#include "core/chart/draw_list.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rafter {
namespace {

template <class Item>
std::optional<Subject> nearest(const std::vector<Item>& items, double reach,
                               const auto& distance_to) {
  std::optional<Subject> best;
  for (const Item& item : items) {
    if (const double away = item.subject ? distance_to(item) : reach; away < reach) {
      reach = away;
      best = item.subject;
    }
  }
  return best;
}

}  // namespace

std::vector<Point> outline(const Mark& mark) {
  struct Figure {
    int corners;
    double turn;   // Of the first corner from the top, in whole turns.
    double scale;  // Evens out the areas.
    double inner;  // The radius of every second corner.
  };
  constexpr std::array<Figure, 9> kFigures{{{24, 0, 1, 1},
                                            {4, 0.125, 1.25, 1},
                                            {3, 0, 1.45, 1},
                                            {4, 0, 1.3, 1},
                                            {3, 0.5, 1.45, 1},
                                            {10, 0, 1.5, 0.5},
                                            {8, 0.125, 1.55, 0.45},
                                            {3, 0.25, 1.45, 1},
                                            {3, 0.75, 1.45, 1}}};
  const Figure& figure = kFigures.at(mark.shape % kFigures.size());
  std::vector<Point> corners;
  for (int i = 0; i < figure.corners; ++i) {
    const double angle = 2 * std::numbers::pi * (figure.turn + (1.0 * i / figure.corners));
    const double radius = mark.radius * figure.scale * (i % 2 == 0 ? 1 : figure.inner);
    corners.push_back(
        {mark.centre.x + (radius * std::sin(angle)), mark.centre.y - (radius * std::cos(angle))});
  }
  return corners;
}

double distance(Point point, const Line& line) {
  const Point along{line.to.x - line.from.x, line.to.y - line.from.y};
  const Point offset{point.x - line.from.x, point.y - line.from.y};
  const double length_squared = std::max((along.x * along.x) + (along.y * along.y), 1e-12);
  const double t =
      std::clamp(((offset.x * along.x) + (offset.y * along.y)) / length_squared, 0.0, 1.0);
  return std::hypot(offset.x - (t * along.x), offset.y - (t * along.y));
}

std::optional<Subject> hit_test(const DrawList& list, Point pointer) {
  const auto mark = nearest(list.marks, 10, [&](const Mark& item) {
    return std::hypot(item.centre.x - pointer.x, item.centre.y - pointer.y);
  });
  return mark ? mark
              : nearest(list.lines, 5, [&](const Line& item) { return distance(pointer, item); });
}

}  // namespace rafter
