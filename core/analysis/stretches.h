#pragma once

// Sets of moments on a timeline.

#include <cstdint>
#include <functional>
#include <vector>

#include "core/model/timeline.h"

namespace rafter {

struct Stretch {
  std::int64_t start = 0, end = 0;

  [[nodiscard]] std::int64_t length() const { return end - start; }
  bool operator==(const Stretch&) const = default;
};

// In order, apart from each other, and none of them empty.
using Stretches = std::vector<Stretch>;

// Of stretches in any order.
Stretches unite(std::vector<Stretch> stretches);
Stretches intersect(const Stretches& a, const Stretches& b);
Stretches subtract(const Stretches& from, const Stretches& taken);
double length_ns(const Stretches& stretches);
bool touches(const Stretches& stretches, Stretch stretch);

// When events with a chosen label are under way, on one device or anywhere.
Stretches when(const Timeline& timeline, const std::function<bool(const Label&)>& chosen,
               std::optional<std::uint32_t> device = std::nullopt);

}  // namespace rafter
