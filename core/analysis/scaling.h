#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/entry.h"

namespace rafter {

// One kernel at one size on one backend, at one thread and at more.
struct Scaling {
  struct Step {
    std::size_t entry;
    std::uint32_t threads;
    double speedup, efficiency;  // Against one thread.
  };
  std::vector<Step> steps;  // The fewest threads first.
  // The first step that comes within a tenth of the best, if the threads added after it gave
  // little.
  std::optional<std::size_t> saturation;
};

std::vector<Scaling> find_scalings(std::span<const Entry> entries);

// One sentence on how far it scales.
std::string explain(const Scaling& scaling, std::span<const Entry> entries);

}  // namespace rafter
