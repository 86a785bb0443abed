#pragma once

#include <optional>
#include <span>

namespace rafter {

struct Interval {
  double low, high;
};

// `values` must not be empty.
double median(std::span<const double> values);

// The median's 95% confidence interval, from order statistics, so for any distribution. Fewer than
// six values have none.
std::optional<Interval> median_interval(std::span<const double> values);

}  // namespace rafter
