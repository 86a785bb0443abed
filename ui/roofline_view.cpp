#include "ui/roofline_view.h"

#include "core/tables/details.h"

namespace rafter::ui {

RooflineChartView::RooflineChartView(Document& document) : ChartView(document) {
  setObjectName("roofline");
  setAccessibleName(tr("Roofline chart"));
  connect(&document, &Document::opened, this, [this] { view_ = {}; });
}

void RooflineChartView::show_only(std::optional<Resources> resources) {
  view_.only = std::move(resources);
  reset_zoom();
}

DrawList RooflineChartView::make_list(Bounds area, const Palette& palette, const Font& font) {
  view_.selection = document().selection();
  auto [list, viewport] = lay_out_roofline(document().report(), view_, area, palette, font);
  shown_ = viewport;
  return std::move(list);
}

void RooflineChartView::zoom(double factor, Point anchor) {
  view_.viewport = {shown_.x.zoomed(factor, anchor.x), shown_.y.zoomed(factor, anchor.y)};
}

void RooflineChartView::pan(Point by) {
  view_.viewport = {shown_.x.panned(by.x), shown_.y.panned(by.y)};
}

std::optional<Subject> RooflineChartView::subject_at(Point pixel) const {
  return hit_test(draw_list(), pixel);
}

std::string RooflineChartView::tip_at(Point pixel) const {
  const auto subject = subject_at(pixel);
  if (!subject) return {};
  const Details details = describe(document().report(), subject);
  return details.title + "\n" + details.summary;
}

}  // namespace rafter::ui
