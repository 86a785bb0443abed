#pragma once

#include <QComboBox>
#include <QLabel>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <vector>

#include "ui/document.h"
#include "ui/output_view.h"
#include "ui/plane_view.h"
#include "ui/report_table.h"

namespace rafter::ui {

// A report's charts, above its tables.
class ResultsPage : public QWidget {
 public:
  explicit ResultsPage(Document& document);

  void reset_zoom();
  // Of the program that this window last ran. It shows while its report does.
  [[nodiscard]] OutputView& output() const { return *output_; }
  void show_output();

 private:
  void add_tables();
  void start_afresh();
  void refresh();
  void reveal_selection();

  Document* document_;
  QLabel* title_;
  QTabBar* chart_tabs_ = new QTabBar;
  QStackedWidget* charts_ = new QStackedWidget;
  QComboBox* roofs_ = new QComboBox;
  RooflineChartView* roofline_;
  CurveChartView *threads_, *sizes_;
  QTabWidget* tabs_ = new QTabWidget;
  std::vector<ReportTable*> tables_;  // Of the first tabs: the entries first, and the roofs last.
  OutputView* output_ = new OutputView;
  std::vector<Resources> resources_;
  bool has_entries_ = false, has_timeline_ = false, has_scaling_ = false;
};

}  // namespace rafter::ui
