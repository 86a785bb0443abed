#include "core/chart/curve_chart.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/analysis/scaling.h"
#include "core/analysis/sweeps.h"
#include "core/chart/labels.h"
#include "core/model/units.h"

namespace rafter {
namespace {

// What is counted up the chart: the first of these that suits every entry.
struct Measure {
  const char* title;
  double (*work)(const Entry&);

  [[nodiscard]] double height(const Entry& entry, Timing timing) const {
    return std::log10(work(entry) / time_of(entry, timing).value() * 1e9);
  }
};

Measure choose_measure(const Report& report) {
  const auto all = [&](const auto& test) { return std::ranges::all_of(report.entries, test); };
  const bool flops = all([](const Entry& entry) { return entry.flops > 0.0; });
  if (all([&](const Entry& entry) { return entry.bytes.core > 0.0 && (entry.pattern || !flops); }))
    return {"Bandwidth (B/s)", [](const Entry& entry) { return entry.bytes.core.value(); }};
  if (flops)
    return {"Performance (FLOP/s)", [](const Entry& entry) { return entry.flops.value(); }};
  return {"Calls a second", [](const Entry&) { return 1.0; }};
}

Viewport fit_curves(const Curves& all) {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  Viewport view{{kEndless, -kEndless}, {kEndless, -kEndless}};
  const auto hold = [](Span& span, double value) {
    span = {std::min(span.low, value), std::max(span.high, value)};
  };
  for (const Curves::Curve& curve : all.curves) {
    for (const Curves::Knot& knot : curve.knots) {
      hold(view.x, knot.at.x);
      hold(view.y, knot.at.y);
      hold(view.y, knot.shadow.value_or(knot.at.y));
    }
  }
  if (all.curves.empty()) return {};
  for (Span* span : {&view.x, &view.y}) {
    const double margin = std::max(0.06 * span->length(), 0.04);
    *span = {span->low - margin, span->high + margin};
  }
  return view;
}

// At the measured values, labelled wherever there is room.
std::vector<Tick> knot_ticks(const Curves& all, const Frame& frame, const Font& font) {
  std::map<double, std::string> labels;
  for (const Curves::Curve& curve : all.curves) {
    for (const Curves::Knot& knot : curve.knots) {
      if (knot.at.x >= frame.viewport().x.low && knot.at.x <= frame.viewport().x.high)
        labels.emplace(knot.at.x, knot.label);
    }
  }
  std::vector<Tick> ticks;
  double free_from = 0;
  for (const auto& [position, label] : labels) {
    const double centre = frame.pixel({position, 0}).x;
    const double reach = (font.width(label) + font.height) / 2;
    const bool fits = centre - reach >= free_from;
    if (fits) free_from = centre + reach;
    ticks.push_back({position, fits ? label : ""});
  }
  return ticks;
}

void draw_curve(const Curves::Curve& curve, Mark style, std::optional<Subject> selection,
                Frame& frame) {
  const auto join = [&](Point from, Point to, bool dashed) {
    if (const auto line = frame.clip(from, to))
      frame.list().lines.push_back({line->from, line->to, style.colour, dashed ? 1 : 1.8, dashed});
  };
  const Curves::Knot* last = nullptr;
  for (const Curves::Knot& knot : curve.knots) {
    if (last != nullptr) join(last->at, knot.at, false);
    if (last != nullptr && last->shadow && knot.shadow)
      join({last->at.x, *last->shadow}, {knot.at.x, *knot.shadow}, true);
    last = &knot;
    style.centre = frame.pixel(knot.at);
    style.subject = {Subject::Kind::entry, knot.entry};
    style.ringed = style.subject == selection;
    if (frame.list().plot.contains(style.centre)) frame.list().marks.push_back(style);
  }
}

}  // namespace

Curves thread_curves(const Report& report) {
  const Measure measure = choose_measure(report);
  Curves all{.x_title = "Threads", .y_title = measure.title, .shadow_name = "perfect scaling"};
  for (const auto& [steps, saturation] : find_scalings(report.entries)) {
    const Entry& first = report.entries[steps[0].entry];
    auto& curve =
        all.curves.emplace_back(Curves::Curve{first.name + " " + format_size(first.size)});
    for (const Scaling::Step& step : steps) {
      const double across = std::log10(step.threads);
      curve.knots.push_back({step.entry,
                             {across, measure.height(report.entries[step.entry], Timing::kernel)},
                             measure.height(first, Timing::kernel) + across,
                             std::to_string(step.threads)});
    }
    if (saturation) curve.knots[*saturation].note = "saturates";
  }
  return all;
}

Curves size_curves(const Report& report) {
  const Measure measure = choose_measure(report);
  Curves all{.x_title = "Size", .y_title = measure.title};
  const auto& entries = report.entries;
  const auto varies = [&](auto Entry::* field) {
    return std::ranges::count(entries, entries[0].*field, field) != std::ssize(entries);
  };
  const bool name_kernels = !entries.empty() && varies(&Entry::name);
  const bool name_threads = !entries.empty() && !varies(&Entry::backend) && varies(&Entry::threads);
  for (const Sweep& sweep : find_sweeps(entries)) {
    const Entry& first = entries[sweep[0]];
    auto& [name, knots] = all.curves.emplace_back();
    name = (name_kernels ? first.name + " on " : "") + format_backend(first);
    if (name_threads) name += ", " + format_count(first.threads.value_or(0), "thread");
    for (const std::size_t i : sweep) {
      const Entry& entry = entries[i];
      // A shape lies where a cube of its volume does.
      double across = 0;
      for (const auto extent : entry.size)
        across += std::log10(extent) / static_cast<double>(entry.size.size());
      knots.push_back({i,
                       {across, measure.height(entry, Timing::kernel)},
                       {},
                       entry.size_name.value_or(format_size(entry.size))});
      if (!entry.upload_ns) continue;
      knots.back().shadow = measure.height(entry, Timing::with_transfers);
      all.shadow_name = "with transfers";
    }
  }
  return all;
}

PlaneChart lay_out_curves(const Curves& curves, std::optional<Viewport> viewport,
                          std::optional<Subject> selection, Bounds area, const Palette& palette,
                          const Font& font) {
  Frame frame(area, viewport.value_or(fit_curves(curves)), palette, font);
  DrawList& list = frame.list();
  const auto style = [&](std::size_t i) {
    return Mark{.colour = palette.series.at(i % palette.series.size()), .shape = i, .radius = 4.5};
  };
  for (std::size_t i = 0; i < curves.curves.size(); ++i)
    list.marks.emplace_back(style(i)).centre = frame.add_to_legend(curves.curves[i].name);
  if (!curves.shadow_name.empty()) {
    const Point at = frame.add_to_legend(curves.shadow_name);
    list.lines.push_back({{at.x - 8, at.y}, {at.x + 8, at.y}, palette.faint_text, 1, true});
  }
  if (!frame.has_room()) return frame.finish();
  frame.draw_axes(knot_ticks(curves, frame, font), curves.x_title,
                  log_ticks(frame.viewport().y, frame.most_y_labels()), curves.y_title);
  for (std::size_t i = 0; i < curves.curves.size(); ++i)
    draw_curve(curves.curves[i], style(i), selection, frame);
  LabelPlacer placer(list, font);
  for (std::size_t i = 0; i < curves.curves.size(); ++i) {
    for (const Curves::Knot& knot : curves.curves[i].knots) {
      Mark mark = style(i);
      mark.centre = frame.pixel(knot.at);
      if (!knot.note.empty()) placer.beside(mark, knot.note);
    }
  }
  return frame.finish();
}

}  // namespace rafter
