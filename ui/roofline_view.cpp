#include "ui/roofline_view.h"

#include <QApplication>
#include <QChart>
#include <QGraphicsLayout>
#include <QToolTip>
#include <QWheelEvent>
#include <cmath>

#include "core/tables/details.h"
#include "ui/text.h"

namespace rafter::ui {

RooflineChartView::RooflineChartView(Document& document)
    : document_(&document), item_(new DrawListItem(chart())) {
  setObjectName("roofline");
  setAccessibleName(tr("Roofline chart"));
  setFrameShape(QFrame::NoFrame);
  setMinimumSize(320, 220);
  chart()->legend()->hide();
  chart()->setBackgroundRoundness(0);
  chart()->layout()->setContentsMargins(0, 0, 0, 0);
  item_->setZValue(100);

  connect(&document, &Document::opened, this, [this] { view_ = {}; });
  connect(&document, &Document::changed, this, &RooflineChartView::lay_out);
  connect(&document, &Document::selection_changed, this, &RooflineChartView::lay_out);
}

void RooflineChartView::show_only(std::optional<Resources> resources) {
  view_.only = std::move(resources);
  reset_zoom();
}

void RooflineChartView::reset_zoom() {
  view_.viewport.reset();
  lay_out();
}

void RooflineChartView::lay_out() {
  // Hinted letters wobble along a slope.
  QFont letters = font();
  letters.setHintingPreference(QFont::PreferNoHinting);
  const QFontMetricsF metrics(letters);
  const Font measure{
      [&](const std::string& label) { return metrics.horizontalAdvance(text(label)); },
      metrics.height()};
  const QRectF area = viewport()->rect();
  view_.selection = document_->selection();
  auto [list, viewport] =
      lay_out_roofline(document_->report(), view_, {0, 0, area.width(), area.height()},
                       is_dark(palette()) ? kDarkPalette : kLightPalette, measure);
  shown_ = viewport;
  chart()->setBackgroundBrush(QColor(list.background));
  setBackgroundBrush(QColor(list.background));
  item_->set(std::move(list), area, letters);
}

std::optional<Subject> RooflineChartView::subject_at(QPointF position) const {
  return hit_test(draw_list(), {position.x(), position.y()});
}

void RooflineChartView::resizeEvent(QResizeEvent* event) {
  QChartView::resizeEvent(event);
  lay_out();
}

void RooflineChartView::changeEvent(QEvent* event) {
  QChartView::changeEvent(event);
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) lay_out();
}

bool RooflineChartView::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QChartView::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString tip;
  if (const auto subject = subject_at(help->pos())) {
    const Details details = describe(document_->report(), subject);
    tip = tooltip(details.title + "\n" + details.summary);
  }
  QToolTip::showText(help->globalPos(), tip, this);
  return true;
}

void RooflineChartView::wheelEvent(QWheelEvent* event) {
  const Bounds& plot = draw_list().plot;
  const QPointF at = event->position();
  if (!plot.contains({at.x(), at.y()})) return;
  const double factor = std::pow(0.8, event->angleDelta().y() / 120.0);
  view_.viewport = {shown_.x.zoomed(factor, (at.x() - plot.left) / plot.width()),
                    shown_.y.zoomed(factor, (plot.bottom - at.y()) / plot.height())};
  lay_out();
}

void RooflineChartView::mousePressEvent(QMouseEvent* event) {
  pressed_at_ = event->position();
  dragging_ = false;
}

void RooflineChartView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF moved = event->position() - pressed_at_;
  if ((event->buttons() & Qt::LeftButton) == 0) {
    viewport()->setCursor(subject_at(event->position()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
  } else if (dragging_ || moved.manhattanLength() >= QApplication::startDragDistance()) {
    dragging_ = true;
    pressed_at_ = event->position();
    const Bounds& plot = draw_list().plot;
    view_.viewport = {shown_.x.panned(-moved.x() / plot.width()),
                      shown_.y.panned(moved.y() / plot.height())};
    lay_out();
  }
}

void RooflineChartView::mouseReleaseEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton && !dragging_)
    document_->select(subject_at(event->position()));
}

void RooflineChartView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  dragging_ = true;  // The release that follows is no click.
  reset_zoom();
}

}  // namespace rafter::ui
