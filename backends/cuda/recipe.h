#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/cuda/context.h"
#include "backends/support/plugin.h"

#include "core/model/rounding.h"

namespace rafter::cuda {

struct Call {
  Launch launch;
  double operations = 0;      // Of a compute probe.
  bool loads_lazily = false;  // Its first launch may load code, which waits for the stream.
};

// A variant, and how to bind it to its arguments.
struct Recipe {
  std::string op, dtype, name, roof, revision;
  std::function<Call(const plugin::Arguments&, Context&)> bind;
  std::uint32_t levels = 0;
};

std::vector<Recipe> kernel_recipes(const Gpu& gpu);
std::vector<Recipe> gemm_recipes(const Gpu& gpu);
std::vector<Recipe> probe_recipes(const Gpu& gpu);

// Throws an unavailable Error if cuBLAS is not installed.
std::vector<Recipe> cublas_recipes(const Gpu& gpu);

// A launch that reads enough other data to drive everything out of L2.
Launch make_eviction(Context& context);

using plugin::kTypeName;

// The units that L2 moves and keeps.
inline constexpr unsigned kSectorBytes = 32;
inline constexpr unsigned kLineBytes = 128;

inline Launch in_turn(Launch first, Launch second) {
  return [first = std::move(first), second = std::move(second)] {
    first();
    second();
  };
}

// A launch that keeps its workspace alive.
inline Launch owning(Launch launch, std::shared_ptr<const void> workspace) {
  return [launch = std::move(launch), workspace = std::move(workspace)] { launch(); };
}

}  // namespace rafter::cuda
