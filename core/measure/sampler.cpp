#include "core/measure/sampler.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/measure/statistics.h"

namespace rafter {
namespace {

std::optional<StopReason> stop_reason(const std::vector<double>& samples, double spent_ns,
                                      const SamplingPolicy& policy) {
  const auto count = static_cast<double>(samples.size());
  if (samples.size() < policy.fewest_samples) {
    const bool another_fits = spent_ns * (count + 1) / count <= policy.patience_ns;
    return another_fits ? std::nullopt : std::optional(StopReason::budget);
  }
  if (spent_ns >= policy.least_ns) {
    const auto interval = median_interval(samples);
    if (interval && interval->high - interval->low <= 2 * policy.half_width * median(samples)) {
      return StopReason::converged;
    }
  }
  if (samples.size() >= policy.most_samples) return StopReason::sample_limit;
  if (spent_ns >= policy.budget_ns) return StopReason::budget;
  return std::nullopt;
}

}  // namespace

std::uint64_t grow_repeats(std::uint64_t repeats, double elapsed_ns, double goal_ns) {
  // Aiming a little past the goal usually ends the search with this step.
  const double factor = std::min(1.2 * goal_ns / elapsed_ns, 100.0);
  return static_cast<std::uint64_t>(std::ceil(static_cast<double>(repeats) * factor));
}

Sampling sample(const TimedCalls& run, const SamplingPolicy& policy,
                const std::function<double()>& clock_ns) {
  Sampling result;
  double start = clock_ns();
  double elapsed = run(1);
  // A first call that outlasts the whole budget is its own warm-up, and too dear to throw away.
  if (elapsed < policy.budget_ns) {
    while (elapsed < policy.batch_ns || clock_ns() - start < policy.warmup_ns) {
      if (elapsed < policy.batch_ns) {
        result.batch = grow_repeats(result.batch, elapsed, policy.batch_ns);
      }
      elapsed = run(result.batch);
    }
    start = clock_ns();
    elapsed = run(result.batch);
  }
  while (true) {
    result.total_ns += elapsed;
    result.samples_ns.push_back(elapsed / static_cast<double>(result.batch));
    if (const auto stop = stop_reason(result.samples_ns, clock_ns() - start, policy)) {
      result.stop = *stop;
      return result;
    }
    elapsed = run(result.batch);
  }
}

}  // namespace rafter
