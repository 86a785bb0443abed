#include <cublasLt.h>
#include <cublas_v2.h>

#include <array>

#include "backends/cuda/recipe.h"

namespace rafter::cuda {
namespace {

using plugin::Arguments;
using plugin::blas_extent;

// Where the loader finds it, or else where the toolkit that built this plugin has it.
plugin::Library load(std::string_view name) {
  const std::string file = fmt::format("lib{}.so.{}", name, CUBLAS_VER_MAJOR);
  return {{file, RAFTER_CUDA_LIBRARY_DIR "/" + file},
          fmt::format("cuBLAS {} is not installed", CUBLAS_VER_MAJOR),
          "Install it, or add its folder to LD_LIBRARY_PATH."};
}

struct Lt {
  plugin::Library library = load("cublasLt");
  RAFTER_IMPORT(cublasLtGetVersion);
  RAFTER_IMPORT(cublasLtGetStatusString);
  RAFTER_IMPORT(cublasLtCreate);
  RAFTER_IMPORT(cublasLtDestroy);
  RAFTER_IMPORT(cublasLtMatmulDescCreate);
  RAFTER_IMPORT(cublasLtMatmulDescDestroy);
  RAFTER_IMPORT(cublasLtMatrixLayoutCreate);
  RAFTER_IMPORT(cublasLtMatrixLayoutDestroy);
  RAFTER_IMPORT(cublasLtMatmulPreferenceCreate);
  RAFTER_IMPORT(cublasLtMatmulPreferenceDestroy);
  RAFTER_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  RAFTER_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  RAFTER_IMPORT(cublasLtMatmul);
};

const Lt& lt() {
  static const Lt instance;
  return instance;
}

struct Classic {
  plugin::Library library = load("cublas");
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

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(status == CUBLAS_STATUS_NOT_SUPPORTED ? Fault::unavailable : Fault::failed,
              fmt::format("cuBLAS: {}", lt().cublasLtGetStatusString(status)));
}

template <class Object, class... Parameters>
std::shared_ptr<Object> create(cublasStatus_t (*make)(Object**, Parameters...),
                               cublasStatus_t (*destroy)(Object*),
                               std::type_identity_t<Parameters>... arguments) {
  Object* object = nullptr;
  check_blas(make(&object, arguments...));
  return {object, destroy};
}

struct GemmType {
  const char* dtype;
  cudaDataType storage;
  cublasComputeType_t compute;
  const char* roof;
  int first_capability;
};

constexpr std::array<GemmType, 5> kGemmTypes{{
    {"f32", CUDA_R_32F, CUBLAS_COMPUTE_32F, "f32", 0},
    {"f64", CUDA_R_64F, CUBLAS_COMPUTE_64F, "f64", 0},
    {"tf32", CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, "tensor_tf32", 80},
    {"f16", CUDA_R_16F, CUBLAS_COMPUTE_32F, "tensor_f16", 0},
    {"bf16", CUDA_R_16BF, CUBLAS_COMPUTE_32F, "tensor_bf16", 80},
}};

template <class Scale>
Call bind_gemm(const GemmType& type, const Arguments& in, Context& /*context*/) {
  // What cuBLAS's manual asks for on Hopper, which needs the most.
  constexpr std::uint64_t kWorkspaceBytes = 32 << 20;
  const auto layout = [&](std::uint64_t rows, std::uint64_t columns) {
    return create(lt().cublasLtMatrixLayoutCreate, lt().cublasLtMatrixLayoutDestroy, type.storage,
                  blas_extent(rows), blas_extent(columns), blas_extent(rows));
  };
  // cuBLAS is column-major, and a row-major C = A B is a column-major C = B A.
  const auto a = layout(in.count(2), in.count(0));
  const auto b = layout(in.count(1), in.count(2));
  const auto c = layout(in.count(1), in.count(0));
  const auto handle = create(lt().cublasLtCreate, lt().cublasLtDestroy);
  const auto product = create(lt().cublasLtMatmulDescCreate, lt().cublasLtMatmulDescDestroy,
                              type.compute, sizeof(Scale) == 8 ? CUDA_R_64F : CUDA_R_32F);

  const auto wishes =
      create(lt().cublasLtMatmulPreferenceCreate, lt().cublasLtMatmulPreferenceDestroy);
  const auto wish = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check_blas(
        lt().cublasLtMatmulPreferenceSetAttribute(wishes.get(), attribute, &value, sizeof value));
  };
  wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
  // By default it may round partial sums to the output's type.
  wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
       std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  cublasLtMatmulHeuristicResult_t choice{};
  int found = 0;
  check_blas(lt().cublasLtMatmulAlgoGetHeuristic(handle.get(), product.get(), b.get(), a.get(),
                                                 c.get(), c.get(), wishes.get(), 1, &choice,
                                                 &found));
  if (found == 0) check_blas(CUBLAS_STATUS_NOT_SUPPORTED);

  return {.launch =
              [=, workspace = std::make_shared<DeviceMemory>(kWorkspaceBytes),
               a_data = in.pointer(3), b_data = in.pointer(4), c_data = in.pointer(5)] {
                const Scale one = 1;
                const Scale zero = 0;
                check_blas(lt().cublasLtMatmul(handle.get(), product.get(), &one, b_data, b.get(),
                                               a_data, a.get(), &zero, c_data, c.get(), c_data,
                                               c.get(), &choice.algo, workspace->pointer(),
                                               kWorkspaceBytes, nullptr));
              },
          .loads_lazily = true};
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
  std::vector<Recipe> recipes;
  add_classic<float>(revision, recipes);
  add_classic<double>(revision, recipes);
  for (const GemmType& type : kGemmTypes) {
    if (gpu.capability < type.first_capability) continue;
    const bool f64 = type.storage == CUDA_R_64F;
    recipes.push_back({"gemm", type.dtype, "cuBLASLt",
                       f64 && has_f64_tensor_cores(gpu) ? "tensor_f64" : type.roof, revision,
                       std::bind_front(f64 ? bind_gemm<double> : bind_gemm<float>, type)});
  }
  return recipes;
}

}  // namespace rafter::cuda
