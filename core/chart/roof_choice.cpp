#include "core/chart/roof_choice.h"

#include <algorithm>
#include <set>

#include "core/analysis/roofline.h"

namespace rafter {
namespace {

using Roofs = std::vector<const Roof*>;

// With all of a device's threads: its levels, every f32, and the best of each other type.
// With fewer: the best f32 and DRAM.
bool is_main(const Roof& roof, const Roofs& all) {
  const auto any = [&](const auto& condition) {
    return std::ranges::any_of(
        all, [&](const Roof* other) { return other->device == roof.device && condition(*other); });
  };
  const bool most_threads = !any([&](const Roof& other) { return other.threads > roof.threads; });
  const bool best = !any([&](const Roof& other) {
    return other.threads == roof.threads && other.name == roof.name && other.value > roof.value;
  });
  if (!most_threads) return best && (roof.name == "f32" || roof.name == "dram");
  return best || roof.name == "f32";
}

}  // namespace

std::vector<Resources> resources_of(const Report& report) {
  std::vector<Resources> all;
  const auto add = [&](const auto& part, const Device& device) {
    if (std::ranges::none_of(all,
                             [&](const Resources& known) { return same_resources(known, part); })) {
      all.push_back({device, part.threads});
    }
  };
  for (const Roof& roof : report.roofs) add(roof, roof.device);
  for (const Entry& entry : report.entries) {
    if (entry.device && entry.status == Status::ok) add(entry, *entry.device);
  }
  return all;
}

Roofs choose_roofs(const Report& report, const std::optional<Resources>& only,
                   std::optional<Subject> selection) {
  Roofs all = top_roofs(report.roofs);
  std::erase_if(all, [&](const Roof* roof) {
    return !(roof->value > 0) || (only && !same_resources(*roof, *only));
  });
  if (only) return all;

  std::set<const Roof*> needed;
  for (const Entry& entry : report.entries) {
    if (const auto placement = place(entry, report.roofs)) {
      needed.insert({placement->compute, placement->limit});
      if (placement->limit == placement->memory) needed.insert(placement->spill);
    } else if (entry.cpu && entry.intensity > 0.0) {
      needed.insert(compute_roof(entry, report.roofs));
    }
  }
  const bool has_points = !needed.empty();
  const bool one_device = resources_of(report).size() == 1;
  Roofs chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Roof* roof) {
    const auto index = static_cast<std::size_t>(roof - report.roofs.data());
    if (needed.contains(roof) || selection == Subject{Subject::Kind::roof, index}) return true;
    if (!has_points) return is_main(*roof, all);
    const bool in_focus = one_device || (selection && selection->kind == Subject::Kind::entry &&
                                         same_resources(*roof, report.entries[selection->index]));
    return roof->kind == RoofKind::memory && (in_focus || roof->name == "dram");
  });
  return chosen;
}

}  // namespace rafter
