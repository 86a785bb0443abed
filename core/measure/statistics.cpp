#include "core/measure/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace rafter {
namespace {

std::vector<double> sorted(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  std::ranges::sort(copy);
  return copy;
}

// The most values that can be dropped from each end while the rest still covers the median with
// 95% confidence. The number of values below the median is binomial.
std::optional<std::size_t> droppable(std::size_t count) {
  const auto n = static_cast<double>(count);
  std::optional<std::size_t> dropped;
  double log_term = -n * std::numbers::ln2;
  double tail = std::exp(log_term);
  for (std::size_t k = 0; tail <= 0.025; ++k) {
    dropped = k;
    log_term += std::log((n - static_cast<double>(k)) / static_cast<double>(k + 1));
    tail += std::exp(log_term);
  }
  return dropped;
}

}  // namespace

double median(std::span<const double> values) {
  const auto order = sorted(values);
  return (order[(order.size() - 1) / 2] + order[order.size() / 2]) / 2;
}

std::optional<Interval> median_interval(std::span<const double> values) {
  const auto dropped = droppable(values.size());
  if (!dropped) return std::nullopt;
  const auto order = sorted(values);
  return Interval{order[*dropped], order[order.size() - 1 - *dropped]};
}

}  // namespace rafter
