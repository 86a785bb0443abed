#include "backends/cpu/quant/recipes.h"

#include <algorithm>

#include "backends/cpu/pages.h"
#include "backends/cpu/quant/quant_set.h"

namespace rafter::cpu {
namespace {

const QuantSet& find_quant_set(std::string_view isa) {
  if (isa == "scalar") return kQuantScalar;
#ifdef __x86_64__
  if (isa == "sse2") return kQuantSse2;
  if (isa == "avx2" || !__builtin_cpu_supports("avx512bw")) return kQuantAvx2;
  return __builtin_cpu_supports("avx512vnni") ? kQuantVnni : kQuantAvx512;
#else
  return kQuantNeon;
#endif
}

// Each thread rounds all the activations for itself, which costs less than waiting for the others.
Call bind_quantized(const QuantKernel& kernel, const plugin::Arguments& in, Team& team) {
  const std::size_t rows = in.count(0);
  const std::size_t batch = in.count(1);
  const std::size_t columns = in.count(2);
  if (columns == 0 || columns % kernel.block_weights != 0) {
    throw Error(Fault::usage,
                fmt::format("{} needs K to be a multiple of {}", kernel.op, kernel.block_weights));
  }
  const std::size_t row_bytes = columns / kernel.block_weights * kernel.block_bytes;
  // The weights are read once for each panel of the batch, whose activations should stay in L2.
  constexpr std::size_t kPanelBytes = 192 << 10;
  const std::size_t steps = (columns + kStepWeights - 1) / kStepWeights;
  const std::size_t tiles = kPanelBytes / (kBatchTile * steps * sizeof(Activations));
  const std::size_t panel = std::min(batch, kBatchTile * std::max<std::size_t>(tiles, 1));
  const std::size_t scratch_bytes =
      (panel * steps * sizeof(Activations) / Pages::kHugeBytes + 1) * Pages::kHugeBytes;
  const auto scratch = std::make_shared<Pages>(team.size() * scratch_bytes, team);

  // Threads share no line of the result, where there are rows enough.
  const std::size_t step = rows < 256 * team.size() ? 1 : 16;
  std::vector<QuantPart> parts;
  for (std::size_t thread = 0; thread < team.size(); ++thread) {
    const auto [first, count] = share(rows, step, team.size(), thread);
    parts.push_back({count, batch, columns, in.pointer<std::uint8_t>(3) + (first * row_bytes),
                     in.pointer<float>(4), in.pointer<float>(5) + (first * batch),
                     reinterpret_cast<Activations*>(scratch->data() + (thread * scratch_bytes)),
                     panel});
  }
  return on_team(team, [run = kernel.run, parts, scratch](std::size_t thread) {
    if (parts[thread].rows > 0) run(parts[thread]);
  });
}

}  // namespace

void add_quant_recipes(const KernelSet& set, bool with_probe, std::vector<Recipe>& recipes) {
  const QuantSet& quant = find_quant_set(set.name);
  const std::string revision = std::string(RAFTER_QUANT_HASH) + quant.options;
  for (const QuantKernel& kernel : quant.kernels) {
    recipes.push_back(
        {kernel.op, "i8", quant.name, revision, std::bind_front(bind_quantized, kernel)});
  }
  if (!with_probe) return;
  recipes.push_back(
      {"probe_peak", "i8", quant.name, revision, std::bind_front(bind_peak, quant.peak)});
}

}  // namespace rafter::cpu
