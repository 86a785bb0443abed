#include "core/analysis/roofline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/measure/plateaus.h"
#include "core/model/units.h"

namespace rafter {
namespace {

std::optional<double> per_second(const Entry& entry, std::optional<double> work) {
  if (entry.status != Status::ok || !work || !(entry.latency_ns > 0.0)) return std::nullopt;
  return *work / entry.latency_ns.value() * 1e9;
}

bool serves(const Roof& roof, const Entry& entry, RoofKind kind) {
  return roof.kind == kind && roof.value > 0 && same_resources(roof, entry);
}

// The levels that can hold the entry's data, nearest first.
std::vector<const Roof*> homes(const Entry& entry, std::span<const Roof> roofs) {
  auto levels = top_roofs(roofs);
  std::erase_if(levels, [&](const Roof* roof) {
    const bool cache =
        roof->capacity_bytes && entry.working_set_bytes && entry.cache != Cache::cold;
    return !serves(*roof, entry, RoofKind::memory) || !(cache || roof->name == "dram");
  });
  std::ranges::stable_sort(levels, {},
                           [](const Roof* roof) { return roof->capacity_bytes.value_or(~0ULL); });
  return levels;
}

double pattern_bandwidth(const Entry& entry, const Roof& level, std::span<const Roof> roofs) {
  const auto own = std::ranges::find_if(roofs, [&](const Roof& roof) {
    return serves(roof, entry, RoofKind::memory) && roof.name == level.name &&
           roof.pattern == entry.pattern;
  });
  return own == roofs.end() ? level.value : own->value;
}

}  // namespace

std::optional<double> flops_per_second(const Entry& entry) {
  return per_second(entry, entry.flops);
}

std::optional<double> bytes_per_second(const Entry& entry) {
  return per_second(entry, entry.bytes.dram ? entry.bytes.dram : entry.bytes.core);
}

std::vector<const Roof*> top_roofs(std::span<const Roof> roofs) {
  std::vector<const Roof*> tops;
  for (const Roof& roof : roofs) {
    const auto level = std::ranges::find_if(tops, [&](const Roof* top) {
      return roof.kind == RoofKind::memory && top->name == roof.name && same_resources(*top, roof);
    });
    if (level == tops.end()) {
      tops.push_back(&roof);
    } else if (roof.value > (*level)->value) {
      *level = &roof;
    }
  }
  return tops;
}

const Roof* compute_roof(const Entry& entry, std::span<const Roof> roofs) {
  const auto dominant = std::ranges::max_element(entry.flops_by_type, {},
                                                 [](const auto& type) { return type.second; });
  if (dominant == entry.flops_by_type.end()) return nullptr;
  const auto found = std::ranges::find_if(roofs, [&](const Roof& roof) {
    return roof.name == dominant->first && serves(roof, entry, RoofKind::compute) &&
           roof.backend == entry.roof_backend.value_or(entry.backend);
  });
  return found == roofs.end() ? nullptr : &*found;
}

std::optional<Placement> place(const Entry& entry, std::span<const Roof> roofs) {
  const auto flop_rate = flops_per_second(entry);
  const auto byte_rate = bytes_per_second(entry);
  Placement placement{.compute = compute_roof(entry, roofs)};
  if (!flop_rate || !(byte_rate > 0.0) || placement.compute == nullptr) return std::nullopt;

  const std::uint64_t bytes = entry.working_set_bytes.value_or(0);
  const auto levels = homes(entry, roofs);
  const auto home = std::ranges::find_if(levels, [&](const Roof* level) {
    return !level->capacity_bytes || bytes <= kPartlyCached * *level->capacity_bytes;
  });
  if (home == levels.end()) return std::nullopt;
  placement.memory = *home;
  if (bytes > (*home)->capacity_bytes.value_or(bytes) && home + 1 != levels.end()) {
    placement.spill = home[1];
  }

  const double of_compute = *flop_rate / placement.compute->value;
  const double of_memory = byte_rate.value() / placement.memory->value;
  placement.limit = of_memory > of_compute ? placement.memory : placement.compute;
  placement.fraction = std::max(of_compute, of_memory);
  placement.headroom =
      1 / std::max(of_compute, byte_rate.value() / pattern_bandwidth(entry, **home, roofs));
  return placement;
}

void set_roof_fraction(Entry& entry, std::span<const Roof> roofs) {
  const auto placement = place(entry, roofs);
  entry.roof_fraction = placement ? std::optional(placement->fraction) : std::nullopt;
}

std::string roof_label(const Roof& roof) {
  std::string label = roof.name;
  if (roof.kind == RoofKind::memory) {
    std::ranges::transform(label, label.begin(), [](unsigned char c) { return std::toupper(c); });
    return label;
  }
  std::ranges::replace(label, '_', ' ');
  // A device with one backend needs no more than the type.
  return roof.backend == roof.device.backend ? label : fmt::format("{} {}", roof.backend, label);
}

std::string format_roof_value(const Roof& roof, double value) {
  if (roof.kind == RoofKind::memory) return format_si(value, "B/s");
  return format_si(value, roof.name.ends_with("i8") ? "OP/s" : "FLOP/s");
}

std::string explain(const Entry& entry, const Placement& placement) {
  const bool memory_bound = placement.limit == placement.memory;
  std::string text =
      fmt::format("{}-bound: {} is {} of the {} roof.", memory_bound ? "Memory" : "Compute",
                  format_roof_value(*placement.limit, placement.fraction * placement.limit->value),
                  format_percent(placement.fraction), roof_label(*placement.limit));
  if (memory_bound && placement.spill != nullptr) {
    text += fmt::format(" Its data only partly fits in {}, so expect a rate between that and {}.",
                        roof_label(*placement.memory), roof_label(*placement.spill));
  } else if (placement.headroom >= 1.05) {
    const bool by_pattern = memory_bound && entry.pattern;
    text += fmt::format(
        " {} allows {}× this speed.",
        by_pattern ? fmt::format("The {} pattern", name_of(entry.pattern.value())) : "The roof",
        format_number(placement.headroom));
  } else if (placement.fraction <= 1) {
    text += memory_bound ? " Only moving fewer bytes can make it much faster."
                         : " Only doing fewer operations can make it much faster.";
  }
  if (placement.fraction > 1) {
    text += entry.cache == Cache::cold ? " It is above its roof: a short cold call ends before its "
                                         "writes reach DRAM, and the roof is a sustained rate."
                                       : " It is above its roof: the machine may have been slower "
                                         "when the roofs were measured.";
  }
  return text;
}

}  // namespace rafter
