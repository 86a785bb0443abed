#include "core/measure/entry_measurement.h"

#include <fmt/core.h>

#include "core/kernels/catalogue.h"
#include "core/measure/statistics.h"
#include "core/measure/verification.h"
#include "core/model/error.h"
#include "core/model/units.h"

namespace rafter {
namespace {

// One or more calls, by the device's timer and by the wall clock.
struct Timed {
  double device_ns, wall_ns;

  // A timer whose ticks are misread makes every call look fast. Launching a millisecond's worth of
  // calls never costs twenty times what they do.
  [[nodiscard]] bool plausible() const { return 20 * device_ns >= wall_ns; }
};

Timed run_timed(const Kernel& kernel, std::uint64_t calls) {
  const double start = now_ns();
  const double device_ns = kernel.run(calls);
  return {device_ns, now_ns() - start};
}

void require_plausible_timer(const Kernel& kernel, Timed timed) {
  constexpr double kBatchNs = 1e6;
  // Another user of the device can delay a batch, so there are several tries.
  std::uint64_t calls = 1;
  for (int tries = 0; !timed.plausible();) {
    if (timed.wall_ns < kBatchNs) {
      calls = grow_repeats(calls, timed.wall_ns, kBatchNs);
    } else if (++tries > 8) {
      throw Error(Fault::failed,
                  fmt::format("the device's timer shows only {} of the time that passes",
                              format_percent(timed.device_ns / timed.wall_ns)));
    }
    timed = run_timed(kernel, calls);
  }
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

  const Kernel& kernel = workload.kernel();
  const Timed first = run_timed(kernel, 1);
  if (job.only_call) {
    if (entry.cache == Cache::hot) run_timed(kernel, EntryJob::kFurtherCalls);
    return entry;
  }
  const Verdict verdict = verify(workload, problem);
  entry.max_rel_error = verdict.max_rel_error;
  entry.tolerance = problem.tolerance;
  if (verdict.fault) {
    entry.status = Status::wrong;
    entry.reason = verdict.fault;
    return entry;
  }

  require_plausible_timer(kernel, first);
  // A GPU's first call can include loading its code. A CPU's is as good as any, once it is long.
  if (session.on_cpu() && first.device_ns > policy.patience_ns / 2) {
    record({.samples_ns = {first.device_ns}, .total_ns = first.device_ns}, entry);
  } else if (entry.cache == Cache::cold) {
    record(sample_cold(session, kernel, policy), entry);
  } else {
    record(sample([&](std::uint64_t calls) { return kernel.run(calls); }, policy), entry);
  }
  const Conditions conditions = session.conditions();
  entry.clock_hz = conditions.clock_hz;
  entry.throttling = conditions.throttling;
  return entry;
}

}  // namespace rafter
