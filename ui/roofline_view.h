#pragma once

#include <QChartView>
#include <optional>

#include "core/chart/roofline_chart.h"
#include "ui/document.h"
#include "ui/draw_list_item.h"

namespace rafter::ui {

// The document's roofline. A click selects, the wheel zooms, a drag pans and a double click resets.
class RooflineChartView : public QChartView {
 public:
  explicit RooflineChartView(Document& document);

  void show_only(std::optional<Resources> resources);
  void reset_zoom();
  [[nodiscard]] const DrawList& draw_list() const { return item_->list(); }

 protected:
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  void lay_out();
  [[nodiscard]] std::optional<Subject> subject_at(QPointF position) const;

  Document* document_;
  DrawListItem* item_;
  RooflineView view_;
  Viewport shown_;
  QPointF pressed_at_;
  bool dragging_ = false;
};

}  // namespace rafter::ui
