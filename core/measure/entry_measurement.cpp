#include "core/measure/entry_measurement.h"

#include <fmt/core.h>

#include "core/kernels/catalogue.h"
#include "core/measure/statistics.h"
#include "core/measure/verification.h"
#include "core/model/error.h"
#include "core/model/units.h"

namespace rafter {
namespace {

// A timer whose ticks are misread makes every call look fast. Launching never costs this many times
// what the calls do.
constexpr double kMostWallPerDeviceTime = 50;

Sampling sample_hot(const Kernel& kernel, const SamplingPolicy& policy) {
  // Another user of the device can delay some batches, so the closest one is judged.
  double closest = 0;
  Sampling sampling = sample(
      [&](std::uint64_t calls) {
        const double start = now_ns();
        const double elapsed = kernel.run(calls);
        closest = std::max(closest, elapsed / (now_ns() - start));
        return elapsed;
      },
      policy);
  if (closest * kMostWallPerDeviceTime < 1) {
    throw Error(Fault::failed,
                fmt::format("the device's timer shows only {} of the time that passes",
                            format_percent(closest)));
  }
  return sampling;
}

Sampling sample_cold(const Session& session, const Kernel& kernel, SamplingPolicy policy) {
  policy.batch_ns = 0;
  return sample(
      [&](std::uint64_t calls) {
        session.evict();
        return kernel.run(calls);
      },
      policy);
}

void record(const Sampling& sampling, Entry& entry) {
  entry.latency_ns = median(sampling.samples_ns);
  entry.latency_statistic = sampling.samples_ns.size() == 1 ? "single" : "median";
  if (const auto interval = median_interval(sampling.samples_ns)) {
    entry.latency_low_ns = interval->low;
    entry.latency_high_ns = interval->high;
  }
  entry.iterations = sampling.batch * sampling.samples_ns.size();
  entry.total_ns = sampling.total_ns;
  entry.samples_ns = sampling.samples_ns;
  entry.stop_reason = name_of(sampling.stop);
}

}  // namespace

Entry measure_entry(const RafterPlugin& plugin, const EntryJob& job, SamplingPolicy policy) {
  Entry entry = job.entry;
  const Problem problem = find_operation(job.variant.op)
                              .problem(entry.size, from_name<DType>(job.variant.dtype).value());
  const Session session(plugin, job.config);
  const Workload workload(session, job.variant, problem);

  const double first_ns = workload.kernel().run(1);
  const Verdict verdict = verify(workload, problem);
  entry.max_rel_error = verdict.max_rel_error;
  entry.tolerance = problem.tolerance;
  if (verdict.fault) {
    entry.status = Status::wrong;
    entry.reason = verdict.fault;
    return entry;
  }

  // A GPU's first call can include loading its code. A CPU's is as good as any, once it is long.
  if (session.on_cpu() && first_ns > policy.patience_ns / 2) {
    record({.samples_ns = {first_ns}, .total_ns = first_ns}, entry);
  } else if (entry.cache == Cache::cold) {
    record(sample_cold(session, workload.kernel(), policy), entry);
  } else {
    record(sample_hot(workload.kernel(), policy), entry);
  }
  const Conditions conditions = session.conditions();
  entry.clock_hz = conditions.clock_hz;
  entry.throttling = conditions.throttling;
  return entry;
}

}  // namespace rafter
