#pragma once

#include <QSortFilterProxyModel>
#include <QTreeView>
#include <vector>

#include "ui/document.h"
#include "ui/table_model.h"

namespace rafter::ui {

// The document's entries or its roofs, as a table that sorts and shares the selection.
class ReportTable : public QTreeView {
 public:
  ReportTable(Document& document, Subject::Kind kind);

 private:
  void reload();
  void fit_columns();
  void follow_selection();
  [[nodiscard]] Subject subject_at(const QModelIndex& index) const;

  Document* document_;
  Subject::Kind kind_;
  TableModel* model_;
  QSortFilterProxyModel* sorted_;
  std::vector<std::size_t> positions_;  // Of each row in the report.
  bool following_ = false;
};

}  // namespace rafter::ui
