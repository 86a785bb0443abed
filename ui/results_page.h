#pragma once

#include <QComboBox>
#include <QLabel>
#include <QTabWidget>
#include <vector>

#include "ui/document.h"
#include "ui/roofline_view.h"

namespace rafter::ui {

// A report's chart, above its tables.
class ResultsPage : public QWidget {
 public:
  explicit ResultsPage(Document& document);

  void reset_zoom() { chart_->reset_zoom(); }

 private:
  void refresh();

  Document* document_;
  QLabel* title_;
  QComboBox* roofs_;
  RooflineChartView* chart_;
  QTabWidget* tables_;
  std::vector<Resources> resources_;
  bool has_entries_ = false;
};

}  // namespace rafter::ui
