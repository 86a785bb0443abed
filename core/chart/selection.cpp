#include "core/chart/selection.h"

namespace rafter {

std::vector<bool> selected_entries(const Report& report, std::optional<Subject> selection) {
  std::vector<bool> selected(report.entries.size());
  if (!selection) return selected;
  if (selection->kind == Subject::Kind::entry) selected[selection->index] = true;
  if (selection->kind == Subject::Kind::advice) {
    for (const std::uint32_t entry : report.advice[selection->index].entries)
      selected[entry] = true;
  }
  if (selection->kind == Subject::Kind::label) {
    const Label& label = report.timeline->labels[selection->index];
    for (std::size_t i = 0; i < selected.size(); ++i)
      selected[i] = is_kernel(label.kind) && report.entries[i].name == label.name;
  }
  return selected;
}

std::vector<bool> selected_labels(const Report& report, std::optional<Subject> selection) {
  const std::vector<bool> entries = selected_entries(report, selection);
  const std::vector<Label>& labels = report.timeline->labels;
  const Label* chosen =
      selection && selection->kind == Subject::Kind::label ? &labels[selection->index] : nullptr;
  std::vector<bool> selected;
  selected.reserve(labels.size());
  for (const Label& label : labels) {
    selected.push_back(chosen != nullptr ? label.kind == chosen->kind && label.name == chosen->name
                                         : label.entry && entries[*label.entry]);
  }
  return selected;
}

Subject subject_of(const Timeline& timeline, std::uint32_t label) {
  const Label& own = timeline.labels[label];
  if (own.entry) return {Subject::Kind::entry, *own.entry};
  // The summaries know a name by its first label.
  std::size_t first = 0;
  while (timeline.labels[first].kind != own.kind || timeline.labels[first].name != own.name)
    ++first;
  return {Subject::Kind::label, first};
}

}  // namespace rafter
