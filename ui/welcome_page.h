#pragma once

#include <QGridLayout>
#include <QPushButton>
#include <QScrollArea>

#include "core/model/backend_status.h"

namespace rafter::ui {

// The first screen: this machine's devices, why any backend is unavailable, and how to begin.
class WelcomePage : public QScrollArea {
  Q_OBJECT

 public:
  WelcomePage();

  void set_machine(const Machine& machine);
  void set_running(bool running) { measure_->setEnabled(!running); }

 signals:
  void measure_requested();
  void open_requested();

 private:
  void add_row(const QString& name, const QString& about, bool available);

  QPushButton* measure_ = new QPushButton(tr("Measure this machine"));
  QGridLayout* rows_ = new QGridLayout;
  QWidget* waiting_;
};

}  // namespace rafter::ui
