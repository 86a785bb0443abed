#include "ui/results_page.h"

#include <QBoxLayout>
#include <QSplitter>

#include "core/model/units.h"
#include "core/tables/details.h"
#include "core/tables/listings.h"
#include "ui/text.h"
#include "ui/timeline_view.h"

namespace rafter::ui {
namespace {

constexpr int kRooflineTab = 0;
constexpr int kTimelineTab = 1;
constexpr int kScalingTab = 2;
constexpr int kSizesTab = 3;

}  // namespace

ResultsPage::ResultsPage(Document& document)
    : document_(&document),
      title_(plain_label()),
      roofline_(new RooflineChartView(document)),
      threads_(new CurveChartView(document, "scaling", tr("Scaling chart"), thread_curves)),
      sizes_(new CurveChartView(document, "sizes", tr("Size chart"), size_curves)) {
  embolden(*title_);
  title_->setWordWrap(false);
  title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  roofs_->setObjectName("roof_choice");
  roofs_->setAccessibleName(tr("Roofs to show"));
  roofs_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  roofs_->setMinimumContentsLength(18);
  chart_tabs_->setObjectName("charts");
  chart_tabs_->setDocumentMode(true);
  chart_tabs_->setDrawBase(false);
  chart_tabs_->setUsesScrollButtons(false);
  chart_tabs_->addTab(tr("Roofline"));
  chart_tabs_->addTab(tr("Timeline"));
  chart_tabs_->addTab(tr("Scaling"));
  chart_tabs_->addTab(tr("Sizes"));
  charts_->addWidget(roofline_);
  charts_->addWidget(new TimelineChartView(document));
  charts_->addWidget(threads_);
  charts_->addWidget(sizes_);
  add_tables();

  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(8, 4, 4, 4);
  bar->setSpacing(8);
  bar->addWidget(chart_tabs_);
  bar->addWidget(title_, 1);
  bar->addWidget(roofs_);
  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->addWidget(charts_);
  splitter->addWidget(tabs_);
  splitter->setSizes({6500, 3500});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(splitter, 1);

  connect(chart_tabs_, &QTabBar::currentChanged, this, [this](int index) {
    charts_->setCurrentIndex(index);
    roofs_->setEnabled(index == kRooflineTab);
  });
  connect(roofs_, &QComboBox::activated, this, [this](int index) {
    roofline_->show_only(index > 0 ? std::optional(resources_.at(index - 1)) : std::nullopt);
  });
  connect(&document, &Document::opened, this, &ResultsPage::start_afresh);
  connect(&document, &Document::changed, this, &ResultsPage::refresh);
  connect(&document, &Document::selection_changed, this, &ResultsPage::reveal_selection);
}

void ResultsPage::add_tables() {
  for (const ListingSpec& spec : listing_specs()) {
    tables_.push_back(new ReportTable(*document_, spec));
    tabs_->addTab(tables_.back(), text(spec.title));
  }
  tabs_->addTab(output_, tr("Output"));
  tabs_->setObjectName("tables");
  tabs_->setDocumentMode(true);
}

void ResultsPage::reset_zoom() { static_cast<ChartView*>(charts_->currentWidget())->reset_zoom(); }

void ResultsPage::show_output() {
  tabs_->setTabVisible(tabs_->indexOf(output_), true);
  if (!has_entries_) tabs_->setCurrentWidget(output_);
}

void ResultsPage::start_afresh() {
  roofs_->clear();
  roofs_->addItem(tr("The roofs that matter"));
  has_entries_ = has_timeline_ = has_scaling_ = false;
  chart_tabs_->setCurrentIndex(kRooflineTab);
  tabs_->setTabVisible(tabs_->indexOf(output_), false);
  tabs_->setCurrentWidget(tables_.back());
}

void ResultsPage::refresh() {
  const Report& report = document_->report();
  title_->setText(text(run_title(report) + "   " + short_command(report.command.value_or(""))));
  resources_ = resources_of(report);
  for (std::size_t i = roofs_->count() - 1; i < resources_.size(); ++i) {
    roofs_->addItem(
        tr("All of %1").arg(text(format_resources(resources_[i].device, resources_[i].threads))));
  }
  const bool scaling = threads_->has_curves();
  const bool sweeps = sizes_->has_curves();
  chart_tabs_->setTabVisible(kTimelineTab, static_cast<bool>(report.timeline));
  chart_tabs_->setTabVisible(kScalingTab, scaling);
  chart_tabs_->setTabVisible(kSizesTab, sweeps);
  chart_tabs_->setVisible(report.timeline || scaling || sweeps);
  if (scaling && !std::exchange(has_scaling_, true)) chart_tabs_->setCurrentIndex(kScalingTab);
  // With nothing counted, the roofline has no kernels to show.
  if (report.timeline && !std::exchange(has_timeline_, true) &&
      !(report.summary && report.summary->counted_share > 0.0)) {
    chart_tabs_->setCurrentIndex(kTimelineTab);
  }

  const bool on_cpu = std::ranges::any_of(report.entries, [](const Entry& entry) {
    return entry.device && entry.device->backend == "cpu";
  });
  tabs_->setTabText(0, !report.program ? tr("Comparison")
                       : on_cpu        ? tr("Functions")
                                       : tr("Kernels"));
  tabs_->setTabToolTip(
      0, report.program ? QString() : tr("Double-click a row to measure speed-ups against it"));
  for (int i = 1; i + 1 < std::ssize(tables_); ++i)
    tabs_->setTabVisible(i, tables_[i]->model()->rowCount() > 0);
  if (!has_entries_ && !report.entries.empty()) tabs_->setCurrentIndex(0);
  has_entries_ = !report.entries.empty();
}

void ResultsPage::reveal_selection() {
  for (ReportTable* table : tables_) {
    if (table->selectionModel()->hasSelection()) tabs_->setCurrentWidget(table);
  }
}

}  // namespace rafter::ui
