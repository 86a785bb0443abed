#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/cpu/kernels/kernel_set.h"
#include "backends/cpu/team.h"
#include "backends/support/plugin.h"

namespace rafter::cpu {

struct Call {
  std::function<void()> once;
  bool uses_team = false;
  double operations = 0;  // Of a compute probe.
};

// A call that runs `work(thread)` on each of the team's threads.
Call on_team(Team& team, const auto& work) {
  if (team.size() == 1) return {[work] { work(0); }};
  return {[&team, erased = Team::Work(work)] { team.run(erased); }, true};
}

// The same, where each thread returns a number. Their sum goes to `finish`.
Call sum_on_team(Team& team, const auto& work, const auto& finish) {
  if (team.size() == 1) return {[work, finish] { finish(work(0)); }};
  struct alignas(64) Part {
    double value = 0;
  };
  auto parts = std::make_shared<std::vector<Part>>(team.size());
  const Call all =
      on_team(team, [work, parts](std::size_t thread) { (*parts)[thread].value = work(thread); });
  return {[all, parts, finish] {
            all.once();
            double sum = 0;
            for (const Part& part : *parts) sum += part.value;
            finish(sum);
          },
          true};
}

// A variant, and how to bind it to its arguments.
struct Recipe {
  const char* op;
  const char* dtype;
  std::string name;
  std::string revision;
  std::function<Call(const plugin::Arguments&, Team&)> bind;
  std::uint32_t levels = 0;
  const char* roof = nullptr;  // If it is not that of its type.
};

using plugin::kTypeName;

// Rafter's own kernels and probes, each split evenly over the team.
std::vector<Recipe> kernel_recipes(const KernelSet& set);
std::vector<Recipe> probe_recipes(const KernelSet& set);
Call bind_peak(const PeakProbe& probe, const plugin::Arguments& in, Team& team);

// Throws an unavailable Error if OpenBLAS is not installed.
std::vector<Recipe> openblas_recipes();

}  // namespace rafter::cpu
