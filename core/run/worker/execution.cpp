#include "core/run/worker/execution.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/analysis/roofline.h"
#include "core/kernels/probes.h"
#include "core/model/units.h"
#include "core/run/worker/device_lock.h"

namespace rafter {
namespace {

// A set of roofs takes about as long as this many entries.
constexpr double kRoofJobWeight = 8;

// Noise alone does not put a kernel this far above roofs that were measured on a quiet machine.
constexpr double kSuspectFraction = 1.1;

std::string probe_revisions(const RoofJob& job, Backends& backends) {
  std::string revisions;
  for (const SessionConfig& config : job.configs) {
    for (const Variant& variant : backends.describe(config).variants) {
      if (variant.op == kPeakProbe || probe_pattern(variant.op)) revisions += variant.revision_hash;
    }
  }
  return revisions;
}

}  // namespace

void Execution::run(const Plan& plan, double from, double to) {
  const double entry_share =
      (to - from) / (static_cast<double>(plan.entries.size()) +
                     (kRoofJobWeight * static_cast<double>(plan.roofs.size())));
  progress_ = from;
  for (const Finding& finding : plan.findings) client_->send(finding);
  for (const RoofJob& job : plan.roofs) {
    try {
      run(job, kRoofJobWeight * entry_share);
    } catch (const Error& error) {
      // Entries are still worth having without their roofs.
      client_->send(Finding{
          request_->kind == TargetKind::roofline ? Severity::error : Severity::warning,
          fmt::format("the roofs of {} are incomplete: {}",
                      format_resources(job.offer.device, job.configs[0].threads), error.what()),
          error.remedy_if_any()});
    }
    progress_ += kRoofJobWeight * entry_share;
  }
  for (const EntryJob& job : plan.entries) {
    const Entry entry = job.entry.status == Status::ok ? run(job) : job.entry;
    client_->send(entry);
    if (entry.roof_fraction > kSuspectFraction) distrust_roofs_under(entry);
    progress_ += entry_share;
  }
}

void Execution::run(const RoofJob& job, double share) {
  const RoofCache cache(job, probe_revisions(job, *backends_));
  auto roofs = request_->refresh ? std::nullopt : cache.load();
  if (roofs) {
    for (Roof& roof : *roofs) {
      roof.device = job.offer.device;
      roof.device_index = job.configs[0].device_index;
      client_->send(roof);
      put_roof(roofs_, roof);
    }
  } else {
    const Descriptor held = lock(job.offer.device);
    const std::string name = format_resources(job.offer.device, job.configs[0].threads);
    roofs.emplace();
    backends_->child(job.configs[0].backend)
        .ask(job, kDriverPatienceNs, [&](const Message& answer) {
          if (const auto* roof = std::get_if<Roof>(&answer)) {
            client_->send(*roof);
            put_roof(*roofs, *roof);
            put_roof(roofs_, *roof);
          } else {
            const auto& [fraction, step] = std::get<Progress>(answer);
            client_->send(
                Progress{progress_ + (share * fraction), fmt::format("{}: {}", name, step)});
          }
        });
    cache.save(*roofs);
  }
  cached_.push_back({{.threads = job.configs[0].threads, .device = job.offer.device}, cache});
}

Entry Execution::run(const EntryJob& job) const {
  try {
    require_time(job.entry);
    const Descriptor held = lock(job.entry.device.value());
    client_->send(
        Progress{progress_, fmt::format("{} {} on {}", job.entry.name, format_shape(job.entry.size),
                                        job.entry.backend)});
    Child& child = backends_->child(job.config.backend);
    auto entry = child.ask<Entry>(job, request_->timeout_ns);
    if (entry.status == Status::wrong) child.retire();
    if (const auto placement = place(entry, roofs_)) entry.roof_fraction = placement->fraction;
    return entry;
  } catch (const Error& error) {
    return with_obstacle(job.entry, error);
  }
}

void Execution::require_time(const Entry& entry) const {
  const Roof* roof = compute_roof(entry, roofs_);
  if (roof == nullptr) return;
  const double least_ns = entry.flops.value_or(0) / roof->value * 1e9;
  if (least_ns > request_->timeout_ns) {
    throw Error(Fault::failed,
                fmt::format("one call needs at least {} at its roof, and the timeout is {}",
                            format_time(least_ns), format_time(request_->timeout_ns)),
                "Raise --timeout, or choose a smaller size.");
  }
}

void Execution::distrust_roofs_under(const Entry& entry) {
  const auto found = std::ranges::find_if(
      cached_, [&](const Cached& cached) { return same_resources(cached.sample, entry); });
  if (found == cached_.end()) return;
  found->cache.forget();
  client_->send(
      Finding{Severity::warning,
              fmt::format("{} {} on {} is well above its roof, so the roofs of {} are too low",
                          entry.name, format_shape(entry.size), entry.backend,
                          format_resources(found->sample.device, entry.threads)),
              "The next run measures them again. Keep the machine quiet for it."});
  cached_.erase(found);
}

Descriptor Execution::lock(const Device& device) const {
  return lock_device(device, client_->input_fd(), [&] {
    client_->send(Progress{progress_, "waiting for another measurement on " + device.name});
  });
}

}  // namespace rafter
