#include <cublas_v2.h>

#include "backends/cuda/cublas.h"

namespace rafter::cuda {
namespace {

using plugin::Arguments;
using plugin::blas_extent;

struct Classic {
  plugin::Library library = load_cublas("cublas");
  RAFTER_IMPORT(cublasCreate);
  RAFTER_IMPORT(cublasDestroy);
  RAFTER_IMPORT(cublasSetPointerMode);
  RAFTER_IMPORT(cublasSgemv);
  RAFTER_IMPORT(cublasDgemv);
  RAFTER_IMPORT(cublasSdot);
  RAFTER_IMPORT(cublasDdot);
  RAFTER_IMPORT(cublasScopy);
  RAFTER_IMPORT(cublasDcopy);
  RAFTER_IMPORT(cublasSaxpy);
  RAFTER_IMPORT(cublasDaxpy);
};

const Classic& classic() {
  static const Classic instance;
  return instance;
}

template <class T>
auto pick(auto single, auto twice) {
  if constexpr (sizeof(T) == 4) {
    return single;
  } else {
    return twice;
  }
}

template <class T>
Call bind_dot(const Arguments& in, Context& /*context*/) {
  const auto handle = create(classic().cublasCreate, classic().cublasDestroy);
  check_blas(classic().cublasSetPointerMode(handle.get(), CUBLAS_POINTER_MODE_DEVICE));
  return {.launch =
              [handle, dot = pick<T>(classic().cublasSdot, classic().cublasDdot),
               n = blas_extent(in.count(0)), x = in.pointer<T>(1), y = in.pointer<T>(2),
               result = in.pointer<T>(3)] { check_blas(dot(handle.get(), n, x, 1, y, 1, result)); },
          .loads_lazily = true};
}

// A row-major matrix is the transpose of a column-major one.
template <class T>
Call bind_gemv(const Arguments& in, Context& /*context*/) {
  const Operands<T> o = plugin::operands_of<T>(in);
  return {.launch =
              [handle = create(classic().cublasCreate, classic().cublasDestroy),
               gemv = pick<T>(classic().cublasSgemv, classic().cublasDgemv), o,
               m = blas_extent(o.rows), n = blas_extent(o.columns)] {
                const T one = 1;
                const T zero = 0;
                check_blas(
                    gemv(handle.get(), CUBLAS_OP_T, n, m, &one, o.x, n, o.y, 1, &zero, o.out, 1));
              },
          .loads_lazily = true};
}

// BLAS has no triad or sum of two vectors. Its users copy one, and add the other in place.
template <class T>
Call bind_axpy(const Arguments& in, Context& /*context*/) {
  const Operands<T> o = plugin::operands_of<T>(in);
  return {.launch =
              [handle = create(classic().cublasCreate, classic().cublasDestroy),
               copy = pick<T>(classic().cublasScopy, classic().cublasDcopy),
               axpy = pick<T>(classic().cublasSaxpy, classic().cublasDaxpy), o,
               n = blas_extent(o.columns)] {
                if (o.y != nullptr) check_blas(copy(handle.get(), n, o.x, 1, o.out, 1));
                check_blas(axpy(handle.get(), n, &o.s, o.y != nullptr ? o.y : o.x, 1, o.out, 1));
              },
          .loads_lazily = true};
}

template <class T>
void add_classic(const std::string& revision, std::vector<Recipe>& recipes) {
  const auto add = [&](const char* op, const char* name, const auto& bind) {
    recipes.push_back({op, kTypeName<T>, name, kTypeName<T>, revision, bind});
  };
  add("gemv", "gemv", bind_gemv<T>);
  add("dot", "dot", bind_dot<T>);
  add("vector_add", "copy, axpy", bind_axpy<T>);
  add("saxpy", "axpy", bind_axpy<T>);
  add("triad", "copy, axpy", bind_axpy<T>);
}

}  // namespace

std::vector<Recipe> cublas_recipes(const Gpu& gpu) {
  const std::string revision = fmt::format("cuBLAS {}", lt().cublasLtGetVersion());
  std::vector<Recipe> recipes = cublas_gemm_recipes(gpu, revision);
  add_classic<float>(revision, recipes);
  add_classic<double>(revision, recipes);
  return recipes;
}

}  // namespace rafter::cuda
