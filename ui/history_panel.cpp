#include "ui/history_panel.h"

#include <QApplication>
#include <QFileInfo>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QVBoxLayout>

#include "core/tables/details.h"
#include "ui/text.h"

namespace rafter::ui {
namespace {

constexpr int kNameRole = Qt::UserRole;
constexpr int kCaptionRole = Qt::UserRole + 1;
constexpr std::int64_t kMostListed = 1000;

// An item's text, with a caption under it.
class CaptionDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& /*index*/) const override {
    return {0, (2 * option.fontMetrics.height()) + 8};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    QApplication::style()->drawPrimitive(QStyle::PE_PanelItemViewItem, &option, painter,
                                         option.widget);
    const QRect box = option.rect.adjusted(6, 4, -6, -4);
    const auto write = [&](int role, Tone tone, Qt::Alignment place) {
      const bool selected = option.state.testFlag(QStyle::State_Selected);
      painter->setPen(selected ? option.palette.highlightedText().color()
                               : colour_of(tone, option.palette));
      painter->drawText(
          box, static_cast<int>(place) | Qt::TextSingleLine,
          option.fontMetrics.elidedText(index.data(role).toString(), Qt::ElideRight, box.width()));
    };
    write(Qt::DisplayRole, Tone::plain, Qt::AlignTop);
    write(kCaptionRole, Tone::faint, Qt::AlignBottom);
  }
};

}  // namespace

HistoryPanel::HistoryPanel() : message_(plain_label({}, Tone::faint)) {
  list_->setObjectName("history");
  list_->setAccessibleName(tr("History"));
  list_->setFrameShape(QFrame::NoFrame);
  list_->setUniformItemSizes(true);
  list_->setItemDelegate(new CaptionDelegate(list_));
  message_->setMargin(8);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->addWidget(message_);
  layout->addWidget(list_);

  connect(list_, &QListWidget::itemSelectionChanged, this, [this] {
    if (!list_->selectedItems().empty())
      emit chosen(list_->selectedItems().front()->data(kNameRole).toString());
  });
  // Every commit makes and removes a journal in the folder. A run does so many times a second.
  settle_.setSingleShot(true);
  settle_.setInterval(std::chrono::milliseconds(700));
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, &settle_, qOverload<>(&QTimer::start));
  connect(&settle_, &QTimer::timeout, this, &HistoryPanel::reload);
  reload();
}

void HistoryPanel::reload() {
  loader_.start([] { return History().list(kMostListed); },
                [this](std::vector<RunSummary> runs) {
                  runs_ = std::move(runs);
                  if (watcher_.directories().empty()) {
                    watcher_.addPath(text(History::default_path().parent_path().string()));
                  }
                  message_->setText(tr("Every run is kept, and appears here."));
                  message_->setVisible(runs_.empty());
                  fill();
                },
                [this](const Error& error) {
                  message_->setText(text(sentence(with_remedy(error.what(), error.remedy()))));
                  message_->show();
                });
}

void HistoryPanel::set_current(const QString& name) {
  current_ = name;
  if (name.startsWith('/') && !files_.contains(name)) files_.prepend(name);
  fill();
}

void HistoryPanel::fill() {
  const QSignalBlocker quiet(list_);
  const int scrolled = list_->verticalScrollBar()->value();
  list_->clear();
  const auto add = [&](const QString& name, const QString& title, const QString& caption) {
    auto* item = new QListWidgetItem(title, list_);
    item->setData(kNameRole, name);
    item->setData(kCaptionRole, caption);
    item->setToolTip(tooltip((title + '\n' + caption).toStdString()));
    if (name == current_) list_->setCurrentItem(item);
  };
  for (const QString& file : files_) add(file, QFileInfo(file).fileName(), QFileInfo(file).path());
  for (const RunSummary& run : runs_) {
    QString caption = tr("Run %1 · %2").arg(run.run).arg(text(local_time(run.started_at)));
    if (run.state != RunState::complete) caption += " · " + text(name_of(run.state));
    if (run.note) caption += " · " + text(*run.note);
    add(QString::number(run.run), text(short_command(run.command)), caption);
  }
  list_->doItemsLayout();
  list_->verticalScrollBar()->setValue(scrolled);
}

}  // namespace rafter::ui
