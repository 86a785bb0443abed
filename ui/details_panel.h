#pragma once

#include <QLabel>
#include <QScrollArea>

#include "ui/document.h"

namespace rafter::ui {

class SampleStrip;

// Everything known about the selection, or else about the run.
class DetailsPanel : public QScrollArea {
 public:
  explicit DetailsPanel(const Document& document);

 private:
  void refresh();

  const Document* document_;
  QLabel* title_;
  QLabel* summary_;
  SampleStrip* samples_;
  QLabel* sections_;
};

}  // namespace rafter::ui
