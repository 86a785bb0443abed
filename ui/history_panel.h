#pragma once

#include <QFileSystemWatcher>
#include <QLabel>
#include <QListWidget>
#include <QTimer>
#include <vector>

#include "core/history/history.h"
#include "ui/background.h"

namespace rafter::ui {

// The files opened so far, then the stored runs. It follows what other processes store.
class HistoryPanel : public QWidget {
  Q_OBJECT

 public:
  HistoryPanel();

  void reload();
  // Marks what is on show: a run's number, or a file's path, which is added to the list.
  void set_current(const QString& name);

 signals:
  void chosen(const QString& name);

 private:
  void fill();

  QListWidget* list_ = new QListWidget;
  QLabel* message_;
  std::vector<RunSummary> runs_;
  QStringList files_;
  QString current_;
  QFileSystemWatcher watcher_;
  QTimer settle_;
  Background loader_;
};

}  // namespace rafter::ui
