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
  constexpr std::size_t kPitch = Pages::kHugeBytes + (kNarrow<T> ? kGemmSumsBytes : 0);
  auto scratch = std::make_shared<Pages>(threads * kPitch, team);
  const std::size_t bands = row_bands(m, n, threads);
  std::vector<GemmArguments<T>> tiles;
  for (std::size_t thread = 0; thread < threads; ++thread) {
    const Range rows = share(m, 1, bands, thread % bands);
    const Range columns = share(n, 2 * kLineElements<T>, threads / bands, thread / bands);
    tiles.push_back({rows.count, columns.count, k, in.pointer<T>(3) + (rows.first * k), k,
                     in.pointer<T>(4) + columns.first, n,
                     in.pointer<T>(5) + (rows.first * n) + columns.first, n,
                     scratch->data() + (thread * kPitch), scratch_bytes});
  }
  return on_team(team, [gemm = kernels.gemm, tiles, scratch](std::size_t thread) {
    if (tiles[thread].m > 0 && tiles[thread].n > 0) gemm(tiles[thread]);
  });
}

template <class T>
Call bind_parts(const TypedKernels<T>& kernels, std::size_t operation, const Arguments& in,
                Team& team) {
  const Split split = kPartOperations[operation].split;
  const Operands<Real<T>> given = plugin::operands_of<Real<T>>(in);
  const auto input = [](const Real<T>* data) { return reinterpret_cast<const T*>(data); };
  Part<T> all{given.rows,     given.columns,  given.s,        given.t,
              input(given.x), input(given.y), input(given.z), reinterpret_cast<T*>(given.out)};
  const bool by_rows = split == Split::rows;
  // Once the result alone is as large as the caches, none of it would be there for the next call.
  // A result that is also an input gains from them for longer.
  const bool in_place = split == Split::elements && all.y == nullptr;
  all.past_caches =
      all.rows * all.columns * sizeof(T) >=
      (in_place ? 4 : 1) * (cache_bytes(team.cpus(), 1) + cache_bytes(team.cpus(), 2));
  const std::size_t scratch_bytes =
      by_rows ? (all.columns * sizeof(Real<T>) / Pages::kHugeBytes + 1) * Pages::kHugeBytes : 0;
  static_assert(Pages::kHugeBytes >= kLeastRowScratch);
  const auto scratch = std::make_shared<Pages>(team.size() * scratch_bytes, team);
  // A transpose's rows are its result's columns, so rows too are split by lines where there are
  // many.
  const std::size_t total = by_rows ? all.rows : all.columns;
  const std::size_t step =
      by_rows && total < 16 * kLineElements<T> * team.size() ? 1 : kLineElements<T>;
  std::vector<Part<T>> parts(team.size(), all);
  for (std::size_t thread = 0; thread < team.size(); ++thread) {
    const auto [first, count] = share(total, step, team.size(), thread);
    parts[thread].first = first;
    parts[thread].count = count;
    parts[thread].scratch = scratch->data() + (thread * scratch_bytes);
  }
  const auto work = [run = kernels.parts[operation], parts, scratch](std::size_t thread) {
    return run(parts[thread]);
  };
  if (split != Split::sum) return on_team(team, work);
  return sum_on_team(team, work, [round = kernels.round, result = all.out](double sum) {
    if constexpr (kNarrow<T>) {
      round(result, static_cast<float>(sum));
    } else {
      *result = static_cast<T>(sum);
    }
  });
}

template <class T>
void add_recipes(const KernelSet& set, const TypedKernels<T>& kernels, const char* dtype,
                 std::vector<Recipe>& recipes) {
  if (kernels.gemm == nullptr) return;
  const auto add = [&](const char* op, const char* source_hash, const auto& bind) {
    recipes.push_back({.op = op,
                       .dtype = dtype,
                       .name = set.name,
                       .revision = std::string(source_hash) + set.options,
                       .bind = bind,
                       .roof = kTypeName<Real<T>>});
  };
  add("gemm", RAFTER_GEMM_HASH, std::bind_front(bind_gemm<T>, kernels));
  for (std::size_t i = 0; i < kPartCount; ++i) {
    const auto [op, split] = kPartOperations[i];
    add(op, split == Split::rows ? RAFTER_ROWS_HASH : RAFTER_LEVEL1_HASH,
        std::bind_front(bind_parts<T>, kernels, i));
  }
}

}  // namespace

std::vector<Recipe> kernel_recipes(const KernelSet& set) {
  std::vector<Recipe> recipes;
  add_recipes(set, set.f32, "f32", recipes);
  add_recipes(set, set.f64, "f64", recipes);
  add_recipes(set, set.f16, "f16", recipes);
  add_recipes(set, set.bf16, "bf16", recipes);
  return recipes;
}

}  // namespace rafter::cpu
