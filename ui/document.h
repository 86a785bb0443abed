#pragma once

#include <QObject>
#include <memory>
#include <optional>

#include "core/model/report.h"
#include "core/model/subject.h"

namespace rafter::ui {

// The report on show, and the one selection that every view shares.
class Document : public QObject {
  Q_OBJECT

 public:
  [[nodiscard]] const Report& report() const { return *report_; }
  // Keeps the report alive for a view that points into it.
  [[nodiscard]] std::shared_ptr<const Report> share() const { return report_; }
  [[nodiscard]] std::optional<Subject> selection() const { return selection_; }
  [[nodiscard]] std::optional<std::size_t> reference() const { return reference_; }

  void open(Report report);
  // For a later state of the same run, in which every part keeps its position.
  void update(Report report);
  void select(std::optional<Subject> subject);
  // The entry that speed-ups are against.
  void set_reference(std::size_t entry);

 signals:
  void opened();
  void changed();  // Also follows opened().
  void selection_changed();

 private:
  std::shared_ptr<const Report> report_ = std::make_shared<Report>();
  std::optional<Subject> selection_;
  std::optional<std::size_t> reference_;
};

}  // namespace rafter::ui
