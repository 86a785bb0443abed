#include <algorithm>
#include <memory>

#include "backends/cpu/pages.h"
#include "backends/cpu/recipe.h"

namespace rafter::cpu {
namespace {

using plugin::Arguments;

// Threads share no cache line of an output.
template <class T>
constexpr std::size_t kLineElements = 64 / sizeof(T);

// Into how many bands of rows to cut C. Each thread packs all of its columns of B and copies all of
// its rows of A, so the squarest tiles cost least.
std::size_t row_bands(std::size_t m, std::size_t n, std::size_t threads) {
  const auto edges = [&](std::size_t bands) { return (m / bands) + (n / (threads / bands)); };
  std::size_t best = 1;
  for (std::size_t bands = 2; bands <= threads; ++bands) {
    if (threads % bands == 0 && edges(bands) < edges(best)) best = bands;
  }
  return best;
}

template <class T>
Call bind_gemm(const TypedKernels<T>& kernels, const Arguments& in, Team& team) {
  const std::size_t m = in.count(0);
  const std::size_t n = in.count(1);
  const std::size_t k = in.count(2);
  const std::size_t threads = team.size();
  // Half of a thread's L2 leaves room for the rows of A and C that pass through.
  const std::size_t scratch_bytes = std::clamp<std::size_t>(
      cache_bytes(team.cpus(), 1) / threads / 2, kLeastGemmScratch, Pages::kHugeBytes);
  auto scratch = std::make_shared<Pages>(threads * Pages::kHugeBytes, team);
  const std::size_t bands = row_bands(m, n, threads);
  std::vector<GemmArguments<T>> tiles;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    const Range rows = share(m, 1, bands, thread % bands);
    const Range columns = share(n, 2 * kLineElements<T>, threads / bands, thread / bands);
    tiles.push_back({rows.count, columns.count, k, in.pointer<T>(3) + (rows.first * k), k,
                     in.pointer<T>(4) + columns.first, n,
                     in.pointer<T>(5) + (rows.first * n) + columns.first, n,
                     scratch->data() + (thread * Pages::kHugeBytes), scratch_bytes});
  }
  return on_team(team, [gemm = kernels.gemm, tiles, scratch](std::size_t thread) {
    if (tiles[thread].m > 0 && tiles[thread].n > 0) gemm(tiles[thread]);
  });
}

template <class T>
std::vector<Range> vector_shares(std::size_t n, const Team& team) {
  std::vector<Range> shares(team.size());
  for (std::size_t i = 0; i < shares.size(); ++i)
    shares[i] = share(n, kLineElements<T>, team.size(), i);
  return shares;
}

template <class T>
Call bind_dot(const TypedKernels<T>& kernels, const Arguments& in, Team& team) {
  return sum_on_team(
      team,
      [dot = kernels.dot, shares = vector_shares<T>(in.count(0), team), x = in.pointer<T>(1),
       y = in.pointer<T>(2)](std::size_t thread) {
        const auto [first, count] = shares[thread];
        return dot(x + first, y + first, count);
      },
      [result = in.pointer<T>(3)](double sum) { *result = static_cast<T>(sum); });
}

template <class T>
Call bind_triad(const TypedKernels<T>& kernels, const Arguments& in, Team& team) {
  // At twice the caches' size, little of the data would still be there for the next call.
  const std::size_t n = in.count(0);
  const bool past_caches =
      3 * n * sizeof(T) > 2 * (cache_bytes(team.cpus(), 1) + cache_bytes(team.cpus(), 2));
  return on_team(team, [triad = kernels.triad, shares = vector_shares<T>(n, team), past_caches,
                        s = static_cast<T>(in.real(1)), b = in.pointer<T>(2), c = in.pointer<T>(3),
                        a = in.pointer<T>(4)](std::size_t thread) {
    const auto [first, count] = shares[thread];
    triad(a + first, b + first, c + first, s, count, past_caches);
  });
}

template <class T>
void add_recipes(const KernelSet& set, const TypedKernels<T>& kernels,
                 std::vector<Recipe>& recipes) {
  const auto add = [&](const char* op, const char* source_hash, auto bind) {
    recipes.push_back({op, kTypeName<T>, set.name, std::string(source_hash) + set.options,
                       std::bind_front(bind, kernels)});
  };
  add("gemm", RAFTER_GEMM_HASH, bind_gemm<T>);
  add("dot", RAFTER_LEVEL1_HASH, bind_dot<T>);
  add("triad", RAFTER_LEVEL1_HASH, bind_triad<T>);
}

}  // namespace

std::vector<Recipe> kernel_recipes(const KernelSet& set) {
  std::vector<Recipe> recipes;
  add_recipes(set, set.f32, recipes);
  add_recipes(set, set.f64, recipes);
  return recipes;
}

}  // namespace rafter::cpu
