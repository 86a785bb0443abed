#include "core/chart/frame.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

namespace rafter {
namespace {

constexpr const char* kWidestTickLabel = "000.0M";

}  // namespace

Frame::Frame(Bounds area, Viewport viewport, const Palette& palette, const Font& font)
    : chart_{{.plot = {area.left + (2 * font.height) + font.width(kWidestTickLabel),
                       area.top + (2 * font.height), area.right - font.height,
                       area.bottom - (3 * font.height)},
              .background = palette.background},
             viewport},
      palette_(&palette),
      font_(&font),
      legend_{chart_.list.plot.left, area.top + font.height} {}

Point Frame::add_to_legend(const std::string& text) {
  constexpr double kSwatch = 18;
  Bounds& plot = list().plot;
  auto& [x, y] = legend_;
  const double width = font_->width(text);
  if (x > plot.left && x + kSwatch + width > plot.right) {
    x = plot.left;
    y += font_->height + 3;
    plot.top = y + font_->height;
  }
  const Point swatch{x + (kSwatch / 2) - 2, y};
  list().texts.push_back({text, {x + kSwatch + 2 + (width / 2), y}, palette_->text});
  x += kSwatch + width + font_->height;
  return swatch;
}

bool Frame::has_room() const {
  return std::min(chart_.list.plot.width(), chart_.list.plot.height()) > font_->height;
}

int Frame::most_x_labels() const {
  return static_cast<int>(chart_.list.plot.width() / (5 * font_->height));
}

int Frame::most_y_labels() const {
  return static_cast<int>(chart_.list.plot.height() / (2.5 * font_->height));
}

void Frame::draw_axes(const std::vector<Tick>& x, const std::string& x_title,
                      const std::vector<Tick>& y, const std::string& y_title) {
  auto& [plot, background, lines, bars, texts, marks] = chart_.list;
  const double line = font_->height;
  const auto add = [&](const Tick& tick, Point from, Point to, Point label) {
    lines.push_back({from, to, tick.label.empty() ? palette_->faint_grid : palette_->grid});
    if (!tick.label.empty()) texts.push_back({tick.label, label, palette_->faint_text});
  };
  for (const Tick& tick : x) {
    const double at = std::floor(pixel({tick.position, 0}).x) + 0.5;
    add(tick, {at, plot.top}, {at, plot.bottom}, {at, plot.bottom + (0.8 * line)});
  }
  for (const Tick& tick : y) {
    const double at = std::floor(pixel({0, tick.position}).y) + 0.5;
    add(tick, {plot.left, at}, {plot.right, at},
        {plot.left - 6 - (font_->width(tick.label) / 2), at});
  }
  lines.push_back({{plot.left, plot.top}, {plot.left, plot.bottom}, palette_->faint_text});
  lines.push_back({{plot.left, plot.bottom}, {plot.right, plot.bottom}, palette_->faint_text});
  texts.push_back(
      {x_title, {plot.left + (plot.width() / 2), plot.bottom + (2.1 * line)}, palette_->text});
  texts.push_back(
      {y_title,
       {plot.left - line - font_->width(kWidestTickLabel), plot.top + (plot.height() / 2)},
       palette_->text,
       -std::numbers::pi / 2});
}

Point Frame::pixel(Point at) const {
  const Bounds& plot = chart_.list.plot;
  const auto& [x, y] = viewport();
  return {plot.left + ((at.x - x.low) / x.length() * plot.width()),
          plot.bottom - ((at.y - y.low) / y.length() * plot.height())};
}

std::optional<Line> Frame::clip(Point from, Point to) const {
  Span kept{0, 1};
  for (const auto& [start, end, span] :
       {std::tuple(from.x, to.x, viewport().x), {from.y, to.y, viewport().y}}) {
    if (start == end) {
      if (start < span.low || start > span.high) return std::nullopt;
      continue;
    }
    const double enter = (span.low - start) / (end - start);
    const double leave = (span.high - start) / (end - start);
    kept = {std::max(kept.low, std::min(enter, leave)),
            std::min(kept.high, std::max(enter, leave))};
  }
  if (kept.length() <= 0) return std::nullopt;
  const auto at = [&](double t) {
    return pixel({std::lerp(from.x, to.x, t), std::lerp(from.y, to.y, t)});
  };
  return Line{at(kept.low), at(kept.high)};
}

}  // namespace rafter
