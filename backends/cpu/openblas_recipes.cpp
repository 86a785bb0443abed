#include <algorithm>
#include <cstdlib>

#include "backends/cpu/recipe.h"
#include "backends/support/library.h"

namespace rafter::cpu {
namespace {

using plugin::Arguments;
using plugin::blas_extent;

// CBLAS's values, which its standard fixes. With them the plugin builds without OpenBLAS's headers.
constexpr int kRowMajor = 101;
constexpr int kNoTranspose = 111;

const plugin::Library& library() {
  // Otherwise it starts a spinning thread for every CPU as it loads.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  static const plugin::Library instance({"libopenblas.so.0"}, "OpenBLAS is not installed",
                                        "Install it: sudo apt install libopenblas0-pthread");
  return instance;
}

template <class T, class Function>
Function* routine(const char* name) {
  return library().find<Function>(
      fmt::format("cblas_{}{}", sizeof(T) == 4 ? 's' : 'd', name).c_str());
}

// Puts OpenBLAS's own threads where the team's are, which sleep meanwhile.
void adopt(const Team& team) {
  const int threads = static_cast<int>(team.size());
  library().find<void(int)>("openblas_set_num_threads")(threads);
  if (const int got = library().find<int()>("openblas_get_num_threads")(); got != threads) {
    throw Error(Fault::unavailable, fmt::format("this OpenBLAS runs at most {} threads", got));
  }
  if (threads == 1) return;
  auto* pin = library().find<int(int, std::size_t, cpu_set_t*)>("openblas_setaffinity");
  // It numbers its helpers first, and the calling thread last.
  for (int helper = 0; helper + 1 < threads; ++helper) {
    CpuMask mask(team.cpus()[helper + 1]);
    pin(helper, mask.bytes(), mask.data());
  }
}

template <class T>
using Gemm = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);

// Its kernels prefetch past the part of its workspace that a small product uses. Until something
// has touched those pages, each prefetch walks the page tables, which can cost four times the
// product. A slightly larger one touches them.
template <class T>
void touch_workspace(const Arguments& in) {
  const auto larger = [&](std::uint32_t i) {
    return blas_extent(std::min<std::uint64_t>(in.count(i) + 256, 1024));
  };
  const int m = larger(0);
  const int n = larger(1);
  const int k = larger(2);
  const std::vector<T> zeros(static_cast<std::size_t>(std::max(m, n)) * k);
  std::vector<T> product(static_cast<std::size_t>(m) * n);
  routine<T, Gemm<T>>("gemm")(kRowMajor, kNoTranspose, kNoTranspose, m, n, k, 1, zeros.data(), k,
                              zeros.data(), n, 0, product.data(), n);
}

template <class T>
Call bind_gemm(const Arguments& in, Team& team) {
  adopt(team);
  touch_workspace<T>(in);
  return {[gemm = routine<T, Gemm<T>>("gemm"), m = blas_extent(in.count(0)),
           n = blas_extent(in.count(1)), k = blas_extent(in.count(2)), a = in.pointer<T>(3),
           b = in.pointer<T>(4), c = in.pointer<T>(5)] {
    gemm(kRowMajor, kNoTranspose, kNoTranspose, m, n, k, 1, a, k, b, n, 0, c, n);
  }};
}

template <class T>
Call bind_dot(const Arguments& in, Team& team) {
  adopt(team);
  return {[dot = routine<T, T(int, const T*, int, const T*, int)>("dot"),
           n = blas_extent(in.count(0)), x = in.pointer<T>(1), y = in.pointer<T>(2),
           result = in.pointer<T>(3)] { *result = dot(n, x, 1, y, 1); }};
}

template <class T>
Call bind_gemv(const Arguments& in, Team& team) {
  adopt(team);
  using Gemv = void(int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  const Operands<T> o = plugin::operands_of<T>(in);
  return {
      [gemv = routine<T, Gemv>("gemv"), o, m = blas_extent(o.rows), n = blas_extent(o.columns)] {
        gemv(kRowMajor, kNoTranspose, m, n, 1, o.x, n, o.y, 1, 0, o.out, 1);
      }};
}

// BLAS has no triad or sum of two vectors. Its users copy one, and add the other in place.
template <class T>
Call bind_axpy(const Arguments& in, Team& team) {
  adopt(team);
  const Operands<T> o = plugin::operands_of<T>(in);
  return {[copy = routine<T, void(int, const T*, int, T*, int)>("copy"),
           axpy = routine<T, void(int, T, const T*, int, T*, int)>("axpy"), o,
           n = blas_extent(o.columns)] {
    if (o.y != nullptr) copy(n, o.x, 1, o.out, 1);
    axpy(n, o.s, o.y != nullptr ? o.y : o.x, 1, o.out, 1);
  }};
}

template <class T>
void add_recipes(std::vector<Recipe>& recipes) {
  // The version, the build options and the CPU that it chose its kernels for.
  const std::string config = library().find<const char*()>("openblas_get_config")();
  const std::string core = library().find<const char*()>("openblas_get_corename")();
  recipes.push_back({"gemm", kTypeName<T>, core, config, bind_gemm<T>});
  recipes.push_back({"dot", kTypeName<T>, core, config, bind_dot<T>});
  recipes.push_back({"gemv", kTypeName<T>, core, config, bind_gemv<T>});
  recipes.push_back({"saxpy", kTypeName<T>, core, config, bind_axpy<T>});
  for (const char* op : {"vector_add", "triad"})
    recipes.push_back({op, kTypeName<T>, core + " copy, axpy", config, bind_axpy<T>});
}

}  // namespace

std::vector<Recipe> openblas_recipes() {
  std::vector<Recipe> recipes;
  add_recipes<float>(recipes);
  add_recipes<double>(recipes);
  return recipes;
}

}  // namespace rafter::cpu
