#pragma once

#include <QMainWindow>
#include <QStackedWidget>

#include "ui/background.h"
#include "ui/document.h"
#include "ui/runner.h"

namespace rafter::ui {

class Banner;
class CodePage;
class DetailsPanel;
class HistoryPanel;
class ResultsPage;
class TargetPanel;
class WelcomePage;

class MainWindow : public QMainWindow {
 public:
  MainWindow();
  ~MainWindow() override;

  // Each is a run's number or a saved report's path. The last that opens is shown. If all
  // are .ptx files, they show side by side.
  void open(QStringList names);

  [[nodiscard]] const Document& document() const { return document_; }

 private:
  void arrange();
  void add_menus();
  void follow_runs();
  void survey();
  void show_report(Report report, const QString& name);
  void explain(const QStringList& paths);
  void look_deeper();
  void choose_file();
  void save_as();
  void complain(const std::vector<Finding>& findings);

  Document document_;
  Runner runner_;
  bool showing_run_ = false;  // Whether the document follows the runner.
  Signal stop_survey_;
  Background surveyor_, opener_, saver_;

  Banner* banner_;
  WelcomePage* welcome_;
  ResultsPage* results_;
  CodePage* code_;
  QStackedWidget* pages_;
  TargetPanel* target_;
  HistoryPanel* history_;
  DetailsPanel* details_;
  QList<QAction*> dock_toggles_;
};

}  // namespace rafter::ui
