#pragma once

#include <optional>

#include "core/chart/roofline_chart.h"
#include "ui/chart_view.h"

namespace rafter::ui {

class RooflineChartView : public ChartView {
 public:
  explicit RooflineChartView(Document& document);

  void show_only(std::optional<Resources> resources);

 private:
  DrawList make_list(Bounds area, const Palette& palette, const Font& font) override;
  void zoom(double factor, Point anchor) override;
  void pan(Point by) override;
  void forget_zoom() override { view_.viewport.reset(); }
  [[nodiscard]] std::optional<Subject> subject_at(Point pixel) const override;
  [[nodiscard]] std::string tip_at(Point pixel) const override;

  RooflineView view_;
  Viewport shown_;
};

}  // namespace rafter::ui
