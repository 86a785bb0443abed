#include "ui/results_page.h"

#include <QBoxLayout>
#include <QSplitter>

#include "core/model/units.h"
#include "core/tables/details.h"
#include "ui/report_table.h"
#include "ui/text.h"

namespace rafter::ui {
namespace {

constexpr int kEntriesTab = 0;
constexpr int kRoofsTab = 1;

}  // namespace

ResultsPage::ResultsPage(Document& document)
    : document_(&document),
      title_(plain_label()),
      roofs_(new QComboBox),
      chart_(new RooflineChartView(document)),
      tables_(new QTabWidget) {
  embolden(*title_);
  title_->setWordWrap(false);
  title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  roofs_->setObjectName("roof_choice");
  roofs_->setAccessibleName(tr("Roofs to show"));
  roofs_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(8, 4, 4, 4);
  bar->addWidget(title_, 1);
  bar->addWidget(roofs_);

  const auto add_table = [&](Subject::Kind kind, const char* name, const QString& title) {
    auto* table = new ReportTable(document, kind);
    table->setObjectName(name);
    tables_->addTab(table, title);
  };
  add_table(Subject::Kind::entry, "entries", tr("Comparison"));
  add_table(Subject::Kind::roof, "roofs", tr("Roofs"));
  tables_->setDocumentMode(true);
  tables_->setTabToolTip(kEntriesTab, tr("Double-click a row to measure speed-ups against it"));

  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->addWidget(chart_);
  splitter->addWidget(tables_);
  splitter->setSizes({6800, 3200});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(splitter, 1);

  connect(roofs_, &QComboBox::activated, this, [this](int index) {
    chart_->show_only(index > 0 ? std::optional(resources_.at(index - 1)) : std::nullopt);
  });
  connect(&document, &Document::opened, this, [this] {
    roofs_->clear();
    roofs_->addItem(tr("The roofs that matter"));
    has_entries_ = false;
    tables_->setCurrentIndex(kRoofsTab);
  });
  connect(&document, &Document::changed, this, &ResultsPage::refresh);
  connect(&document, &Document::selection_changed, this, [this] {
    if (const auto selection = document_->selection()) {
      tables_->setCurrentIndex(selection->kind == Subject::Kind::entry ? kEntriesTab : kRoofsTab);
    }
  });
}

void ResultsPage::refresh() {
  const Report& report = document_->report();
  title_->setText(text(run_title(report) + "   " + short_command(report.command.value_or(""))));
  resources_ = resources_of(report);
  for (std::size_t i = roofs_->count() - 1; i < resources_.size(); ++i) {
    roofs_->addItem(
        tr("All of %1").arg(text(format_resources(resources_[i].device, resources_[i].threads))));
  }
  if (!has_entries_ && !report.entries.empty()) tables_->setCurrentIndex(kEntriesTab);
  has_entries_ = !report.entries.empty();
}

}  // namespace rafter::ui
