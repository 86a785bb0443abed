#include "core/analysis/scaling.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/analysis/roofline.h"
#include "core/model/units.h"

namespace rafter {
namespace {

constexpr double kNearBest = 0.9;

std::optional<std::size_t> find_saturation(const std::vector<Scaling::Step>& steps) {
  const double best = std::ranges::max(steps, {}, &Scaling::Step::speedup).speedup;
  const auto knee = std::ranges::find_if(
      steps, [&](const Scaling::Step& step) { return step.speedup >= kNearBest * best; });
  // Even perfect scaling is within a tenth of its best at 15 threads of 16.
  const double added = (static_cast<double>(steps.back().threads) / knee->threads) - 1;
  if ((best / knee->speedup) - 1 >= added / 3) return std::nullopt;
  return knee - steps.begin();
}

}  // namespace

std::vector<Scaling> find_scalings(std::span<const Entry> entries) {
  const auto curve = [](const Entry& e) {
    return std::tie(e.name, e.dtype, e.size, e.cache, e.backend, e.variant);
  };
  std::map<decltype(curve(entries[0])), std::map<std::uint32_t, std::size_t>> curves;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (entry.status == Status::ok && entry.threads > 0U && entry.latency_ns > 0.0)
      curves[curve(entry)].emplace(entry.threads.value(), i);
  }
  std::vector<Scaling> scalings;
  for (const auto& [key, by_threads] : curves) {
    if (by_threads.size() < 2 || !by_threads.contains(1)) continue;
    Scaling& scaling = scalings.emplace_back();
    for (const auto& [threads, i] : by_threads) {
      const double speedup =
          entries[by_threads.at(1)].latency_ns.value() / entries[i].latency_ns.value();
      scaling.steps.push_back({i, threads, speedup, speedup / threads});
    }
    scaling.saturation = find_saturation(scaling.steps);
  }
  std::ranges::sort(scalings, {}, [](const Scaling& scaling) { return scaling.steps[0].entry; });
  return scalings;
}

std::string explain(const Scaling& scaling, std::span<const Entry> entries) {
  const Scaling::Step& last = scaling.steps.back();
  if (!scaling.saturation) {
    return fmt::format("It still gains at {}, where it is {}× as fast as on one: {} efficiency.",
                       format_count(last.threads, "thread"), format_number(last.speedup),
                       format_percent(last.efficiency));
  }
  const Scaling::Step& knee = scaling.steps[*scaling.saturation];
  const Entry& widest = entries[last.entry];
  // A small problem also stops gaining, far below any roof.
  const bool bandwidth = widest.pattern && widest.roof_fraction > 0.5;
  const auto rate = bytes_per_second(entries[knee.entry]);
  return fmt::format("{} at {}{}: more give at most a tenth more.",
                     bandwidth ? "Bandwidth saturates" : "It stops gaining",
                     format_count(knee.threads, "thread"),
                     bandwidth && rate ? ", with " + format_si(*rate, "B/s") : "");
}

}  // namespace rafter
