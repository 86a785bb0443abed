#include <string_view>

#include "backends/cpu/recipe.h"

namespace rafter::cpu {
namespace {

using plugin::Arguments;

Call bind_stream(const StreamProbe& probe, double (*run)(const StreamArguments&),
                 const Arguments& in, Team& team) {
  constexpr std::uint32_t kFirstArray = 5;
  if (in.count(1) != team.size()) throw Error(Fault::failed, "a probe needs one slab a thread");
  const bool read = std::string_view(probe.op) == "probe_read";
  const std::uint32_t last = in.size() - 1;
  const StreamArguments first{
      .in = in.pointer<float>(kFirstArray),
      .other = in.pointer<float>(read ? kFirstArray : std::max(last - 1, kFirstArray)),
      .out = in.pointer<float>(read ? kFirstArray : last),
      .n = in.count(0),
      .passes = in.count(3),
      .s = static_cast<float>(in.real(4))};
  const auto work = [run, first, pitch = in.count(2)](std::size_t thread) {
    StreamArguments slab = first;
    slab.in += thread * pitch;
    slab.other += thread * pitch;
    slab.out += thread * pitch;
    return run(slab);
  };
  if (!read) return on_team(team, work);
  return sum_on_team(team, work, [total = in.pointer<double>(last)](double sum) { *total += sum; });
}

}  // namespace

Call bind_peak(const PeakProbe& probe, const Arguments& in, Team& team) {
  const std::uint64_t rounds = in.count(0);
  Call call = sum_on_team(
      team, [peak = probe.run, rounds](std::size_t) { return peak(rounds); },
      [total = in.pointer<double>(1)](double operations) { *total += operations; });
  call.operations = probe.operations_per_round() * static_cast<double>(rounds * team.size());
  return call;
}

std::vector<Recipe> probe_recipes(const KernelSet& set) {
  const std::string revision = std::string(RAFTER_PROBES_HASH) + set.options;
  std::vector<Recipe> recipes{
      {"probe_peak", "f32", set.name, revision, std::bind_front(bind_peak, set.f32_peak)},
      {"probe_peak", "f64", set.name, revision, std::bind_front(bind_peak, set.f64_peak)}};
  for (std::size_t i = 0; i < kStreamCount && set.streams[i] != nullptr; ++i) {
    const StreamProbe& probe = kStreamProbes[i];
    constexpr std::uint32_t kCaches = RAFTER_LEVEL_L1 | RAFTER_LEVEL_L2 | RAFTER_LEVEL_L3;
    recipes.push_back({probe.op, "f32", probe.name, revision,
                       std::bind_front(bind_stream, probe, set.streams[i]),
                       RAFTER_LEVEL_DRAM | (probe.dram_only ? 0 : kCaches)});
  }
  return recipes;
}

}  // namespace rafter::cpu
