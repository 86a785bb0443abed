#include "ui/target_panel.h"

#include <QBoxLayout>
#include <QLineEdit>

#include "core/tables/details.h"
#include "core/targets/request.h"
#include "ui/text.h"

namespace rafter::ui {
namespace {

constexpr int kProgressSteps = 1000;

Target example_of(const TargetSpec& spec) {
  Target target{spec.kind};
  for (const ParameterSpec& parameter : spec.parameters) {
    if (!parameter.example.empty()) target.values[parameter.id] = parameter.example;
  }
  return target;
}

}  // namespace

TargetPanel::TargetPanel(Runner& runner) : runner_(&runner) {
  kind_->setObjectName("kind");
  kind_->setAccessibleName(tr("Kind of target"));
  for (const TargetSpec& choice : target_specs()) {
    kind_->addItem(text(choice.title));
    kind_->setItemData(kind_->count() - 1, text(choice.help), Qt::ToolTipRole);
  }
  kind_->setCurrentText(text(target_spec(TargetKind::compare).title));
  scroll_->setWidgetResizable(true);
  scroll_->setFrameShape(QFrame::NoFrame);
  scroll_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  more_->setText(tr("More options"));
  more_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  more_->setAutoRaise(true);
  more_->setCheckable(true);

  auto* layout = new QVBoxLayout(this);
  layout->addWidget(kind_);
  layout->addWidget(scroll_, 1);
  layout->addWidget(more_);
  layout->addLayout(make_controls());

  connect(kind_, &QComboBox::currentIndexChanged, this, [this] { build_form(example_of(spec())); });
  connect(more_, &QToolButton::toggled, this, &TargetPanel::refresh);
  build_form(example_of(spec()));
}

QLayout* TargetPanel::make_controls() {
  run_->setObjectName("run");
  stop_->setObjectName("stop");
  embolden(*run_);
  progress_->setRange(0, kProgressSteps);
  connect(run_, &QPushButton::clicked, this, [this] { runner_->start(target()); });
  connect(stop_, &QPushButton::clicked, runner_, &Runner::stop);
  connect(runner_, &Runner::running_changed, this, [this] {
    progress_->reset();
    refresh();
  });
  connect(runner_, &Runner::progressed, this,
          [this](double fraction) { progress_->setValue(qRound(fraction * kProgressSteps)); });
  auto* controls = new QHBoxLayout;
  controls->addWidget(run_);
  controls->addWidget(progress_, 1);
  controls->addWidget(stop_);
  return controls;
}

void TargetPanel::set_machine(Machine machine) {
  const Target typed = target();
  machine_ = std::move(machine);
  // Only the controls that list backends change, so typing in the others goes on.
  for (Row& row : rows_) {
    if (!row.spec->lists_backends()) continue;
    QWidget* old =
        std::exchange(row.editor, make_editor(*row.spec, typed, machine_, [this] { refresh(); }))
            .widget;
    delete form_->replaceWidget(old, row.editor.widget);
    delete old;
  }
  refresh();
}

const TargetSpec& TargetPanel::spec() const { return target_specs()[kind_->currentIndex()]; }

Target TargetPanel::target() const {
  Target target{spec().kind};
  for (const Row& row : rows_) {
    if (auto value = row.editor.value()) target.values[row.spec->id] = std::move(*value);
  }
  return target;
}

void TargetPanel::build_form(const Target& start) {
  auto* page = new QWidget;
  form_ = new QFormLayout(page);
  form_->setContentsMargins(0, 4, 0, 0);
  rows_.clear();
  for (const ParameterSpec& parameter : spec().parameters) {
    const Row& row = rows_.emplace_back(
        Row{&parameter, make_editor(parameter, start, machine_, [this] { refresh(); }),
            plain_label({}, Tone::bad)});
    row.mistake->setObjectName(text(parameter.flag + " mistake"));
    form_->addRow(text(sentence(parameter.flag)), row.editor.widget);
    form_->addRow(row.mistake);
    if (auto* line = qobject_cast<QLineEdit*>(row.editor.widget)) {
      connect(line, &QLineEdit::returnPressed, this, &TargetPanel::run);
    }
  }
  scroll_->setWidget(page);
  refresh();
}

void TargetPanel::refresh() {
  std::optional<ParameterError> mistake;
  try {
    resolve(target());
  } catch (const ParameterError& error) {
    mistake = error;
  }
  for (const auto& [parameter, editor, label] : rows_) {
    const bool wrong = mistake && mistake->parameter() == parameter->id;
    if (wrong) label->setText(text(sentence(with_remedy(mistake->cause(), mistake->remedy()))));
    form_->setRowVisible(label, wrong);
    // A folded option that is in force stays in sight.
    form_->setRowVisible(editor.widget, !parameter->advanced || more_->isChecked() ||
                                            editor.value() || editor.widget->hasFocus());
  }
  more_->setArrowType(more_->isChecked() ? Qt::UpArrow : Qt::DownArrow);
  run_->setEnabled(!mistake && !runner_->running());
  stop_->setEnabled(runner_->running());
}

}  // namespace rafter::ui
