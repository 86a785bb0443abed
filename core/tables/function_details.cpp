#include "core/tables/function_details.h"

#include <fmt/core.h>

#include "core/model/units.h"

namespace rafter {

std::string format_width(std::uint32_t vector_bits) {
  return vector_bits == 0 ? "scalar" : fmt::format("{}-bit", vector_bits);
}

void add_cpu_time(const Entry& entry, DetailsBuilder& details) {
  const CpuCode& code = entry.cpu.value();
  details.section("Time");
  details.row("In all", entry.total_ns, [&](double total_ns) {
    return format_time(total_ns) +
           (entry.time_share
                ? fmt::format(", {} of the CPU time", format_percent(*entry.time_share))
                : "");
  });
  details.row("Samples", code.samples, [](std::uint64_t count) { return std::to_string(count); });
  details.row("Calls", entry.iterations, [&](std::uint64_t calls) {
    return fmt::format("{}, of {} on average", calls, format_time(entry.latency_ns.value_or(0)));
  });
  details.section("Instructions");
  details.row("Module", code.module);
  details.row("Precision", entry.dtype);
  details.row("Width", code.vector_bits, format_width);
  details.row("Rate known to", code.margin,
              [](double share) { return fmt::format("±{:.1f}%", 100 * share); });
}

std::string why_cpu_code_is_unplaced(const Entry& entry) {
  const auto& gap = entry.cpu.value().gap;
  if (!gap)
    return entry.bytes.core > 0.0 ? "No roof in this report applies to it."
                                  : "It asks for no bytes, so it has no intensity.";
  return fmt::format(
      "Its rate is unknown: {}.{}", *gap,
      entry.intensity > 0.0 ? " The chart shows its intensity as a dashed line." : "");
}

}  // namespace rafter
