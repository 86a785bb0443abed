#include "core/tables/details.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/analysis/roofline.h"
#include "core/model/quantity.h"
#include "core/model/units.h"
#include "core/tables/report_tables.h"

namespace rafter {
namespace {

// Collects sections, and leaves out what is unknown.
class Builder {
 public:
  Builder(std::string title, std::string summary)
      : details_{std::move(title), std::move(summary)} {}

  void section(std::string title) { details_.sections.push_back({std::move(title)}); }

  void row(std::string label, const std::optional<std::string>& text) {
    if (text) details_.sections.back().rows.emplace_back(std::move(label), *text);
  }

  template <class Value>
  void row(std::string label, const std::optional<Value>& value, const auto& format) {
    if (value) row(std::move(label), std::string(format(*value)));
  }

  void device(const Device& device) {
    section("Device");
    row("Model", device_summary(device));
    row("Capability", device.compute_capability);
    row("Driver", device.driver_version);
    row("Host", device.host);
    row("Allowance", device.allowance);
  }

  Details finish() {
    std::erase_if(details_.sections, [](const auto& section) { return section.rows.empty(); });
    return std::move(details_);
  }

 private:
  Details details_;
};

std::string whole(std::uint64_t count) { return std::to_string(count); }
std::string size_text(std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }
std::string hertz(double value) { return format_si(value, "Hz"); }

std::optional<std::string> roof_text(const Roof* roof) {
  if (roof == nullptr) return std::nullopt;
  return fmt::format("{}, {}", roof_label(*roof), format_roof_value(*roof, roof->value));
}

std::string stop_text(const std::string& reason) {
  if (reason == "converged") return "the median was known to ±0.5%";
  if (reason == "budget") return "the time budget ended";
  return reason == "sample_limit" ? "the sample limit was reached" : reason;
}

void add_timing(const Entry& entry, Builder& details) {
  details.section("Time");
  details.row(entry.latency_statistic == "single" ? "One call" : "Median", entry.latency_ns,
              format_time);
  details.row("95% interval", entry.latency_low_ns, [&](double low) {
    return fmt::format("{} to {}", format_time(low),
                       format_time(entry.latency_high_ns.value_or(low)));
  });
  details.row("Calls", entry.iterations, [&](std::uint64_t calls) {
    return entry.samples_ns.empty()
               ? whole(calls)
               : fmt::format("{} in {}", calls, format_count(entry.samples_ns.size(), "sample"));
  });
  details.row("Stopped as", entry.stop_reason, stop_text);
  details.row("Caches", entry.cache, name_of<Cache>);
  details.row("Clock", entry.clock_hz, hertz);
  details.row("Throttling", entry.throttling);
}

Details roof_details(const Roof& roof) {
  Builder details(roof_label(roof) + " roof",
                  fmt::format("{} on {}.", format_roof_value(roof, roof.value),
                              format_resources(roof.device, roof.threads)));
  details.section("Roof");
  details.row("Origin", roof.origin);
  details.row("When", roof.measured_at, local_time);
  details.row("Pattern", roof.pattern, name_of<Pattern>);
  details.row("Probe", roof.probe);
  details.row("Working set", roof.working_set_bytes, size_text);
  details.row("Cache size", roof.capacity_bytes, size_text);
  details.row("Theoretical", roof.theoretical,
              [&](double peak) { return format_roof_value(roof, peak); });
  details.row("Worked out as", roof.theoretical_basis);
  details.row("Clock", roof.clock_hz, hertz);
  details.row("Throttling", roof.throttling);
  details.device(roof.device);
  return details.finish();
}

Details run_details(const Report& report) {
  Builder details(run_title(report), report.command.value_or(""));
  details.section("Run");
  details.row("Started", report.started_at, local_time);
  details.row("Note", report.note);
  for (const Finding& finding : report.findings) {
    details.row(sentence(std::string(name_of(finding.severity))),
                with_remedy(finding.message, finding.remedy));
  }
  std::vector<Device> devices;
  for (const Roof& roof : report.roofs) {
    if (std::ranges::count(devices, roof.device) == 0) devices.push_back(roof.device);
  }
  for (const Device& device : devices) details.device(device);
  return details.finish();
}

}  // namespace

std::string with_remedy(std::string reason, const std::optional<std::string>& remedy) {
  if (!reason.ends_with('.')) reason += '.';
  return remedy && !remedy->empty() ? reason + " " + *remedy : reason;
}

std::string device_summary(const Device& device) {
  std::string text = device.name;
  if (device.units)
    text += ", " + format_count(*device.units, device.backend == "cuda" ? "SM" : "core");
  if (device.memory_bytes) text += ", " + size_text(*device.memory_bytes);
  return text;
}

Details entry_details(const Entry& entry, std::span<const Roof> roofs) {
  const auto placement = place(entry, roofs);
  std::string summary = "No roof in this report applies to it.";
  if (placement) summary = explain(entry, *placement);
  if (entry.status != Status::ok) {
    summary = with_remedy(fmt::format("{}: {}", name_of(entry.status), entry.reason.value_or("")),
                          entry.remedy);
  }
  Builder details(entry_title(entry), summary);
  add_timing(entry, details);

  details.section("Work");
  details.row("Operations", entry.flops, [](double flops) { return format_si(flops, "FLOP"); });
  details.row("Asks for", entry.bytes.core, format_bytes);
  details.row("Intensity", entry.intensity,
              [](double x) { return format_number(x) + " FLOP/byte"; });
  details.row("Known from", entry.work_origin);
  details.row("Error", entry.max_rel_error, [&](double error) {
    return format_error(error) +
           (entry.tolerance ? fmt::format(", of {} allowed", format_error(*entry.tolerance)) : "");
  });

  if (placement) {
    details.section("Roofs");
    details.row("Compute", roof_text(placement->compute));
    details.row("Memory", roof_text(placement->memory));
    details.row("Spills to", roof_text(placement->spill));
  }

  details.section("Code");
  details.row("Provider", entry.kernel_source);
  details.row("Variant", entry.variant);
  details.row("Revision", entry.kernel_revision_hash);
  details.row("Threads", entry.threads, whole);
  if (entry.device) details.device(*entry.device);
  return details.finish();
}

Details describe(const Report& report, std::optional<Subject> subject) {
  if (!subject) return run_details(report);
  return subject->kind == Subject::Kind::roof
             ? roof_details(report.roofs.at(subject->index))
             : entry_details(report.entries.at(subject->index), report.roofs);
}

std::string run_title(const Report& report) {
  const std::string title = report.run ? fmt::format("Run {}", *report.run) : "Unnumbered run";
  return report.state == RunState::complete ? title
                                            : fmt::format("{} ({})", title, name_of(report.state));
}

std::string short_command(const std::string& command) {
  std::string text;
  for (const std::string& word : split(command, " ")) {
    constexpr std::array kImplied{"rafter", "profile", "--kernel", "--function",
                                  "--name", "--op",    "--size",   "--backends"};
    if (std::ranges::count(kImplied, word) == 0) text += (text.empty() ? "" : " ") + word;
  }
  return text;
}

std::string status_summary(const BackendStatus& backend) {
  if (!backend.available()) return with_remedy(backend.reason.value_or(""), backend.remedy);
  std::string text;
  for (const DeviceOffer& offer : backend.devices)
    text += (text.empty() ? "" : "\n") + device_summary(offer.device);
  return text;
}

std::string sentence(std::string message) {
  // Names of kernels and backends keep their case.
  constexpr std::array kOpeners{"this ", "the ", "there ",  "cannot ",
                                "no ",   "a ",   "choose ", "too "};
  const bool one_word = message.find(' ') == std::string::npos;
  if (!message.empty() && (one_word || std::ranges::any_of(kOpeners, [&](const char* word) {
                             return message.starts_with(word);
                           }))) {
    message[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(message[0])));
  }
  return message;
}

}  // namespace rafter
