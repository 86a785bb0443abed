#include "ui/document.h"

namespace rafter::ui {

void Document::open(Report report) {
  selection_.reset();
  reference_.reset();
  report_ = std::make_shared<Report>(std::move(report));
  emit opened();
  emit changed();
}

void Document::update(Report report) {
  report_ = std::make_shared<Report>(std::move(report));
  emit changed();
}

void Document::select(std::optional<Subject> subject) {
  if (subject == selection_) return;
  selection_ = subject;
  emit selection_changed();
}

void Document::set_reference(std::size_t entry) {
  reference_ = entry;
  emit changed();
}

}  // namespace rafter::ui
