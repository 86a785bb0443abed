#pragma once

#include <cublasLt.h>

#include "backends/cuda/recipe.h"

namespace rafter::cuda {

// Throws an unavailable Error if that library of cuBLAS is not installed.
plugin::Library load_cublas(std::string_view name);

struct Lt {
  plugin::Library library = load_cublas("cublasLt");
  RAFTER_IMPORT(cublasLtGetVersion);
  RAFTER_IMPORT(cublasLtGetStatusString);
  RAFTER_IMPORT(cublasLtCreate);
  RAFTER_IMPORT(cublasLtDestroy);
  RAFTER_IMPORT(cublasLtMatmulDescCreate);
  RAFTER_IMPORT(cublasLtMatmulDescDestroy);
  RAFTER_IMPORT(cublasLtMatmulDescSetAttribute);
  RAFTER_IMPORT(cublasLtMatrixLayoutCreate);
  RAFTER_IMPORT(cublasLtMatrixLayoutDestroy);
  RAFTER_IMPORT(cublasLtMatrixLayoutSetAttribute);
  RAFTER_IMPORT(cublasLtMatmulPreferenceCreate);
  RAFTER_IMPORT(cublasLtMatmulPreferenceDestroy);
  RAFTER_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  RAFTER_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  RAFTER_IMPORT(cublasLtMatmul);
};

const Lt& lt();

// Throws unless the status is success.
void check_blas(cublasStatus_t status);

template <class Object, class... Parameters>
std::shared_ptr<Object> create(cublasStatus_t (*make)(Object**, Parameters...),
                               cublasStatus_t (*destroy)(Object*),
                               std::type_identity_t<Parameters>... arguments) {
  Object* object = nullptr;
  check_blas(make(&object, arguments...));
  return {object, destroy};
}

// gemm and batched_gemm in each type that the GPU has.
std::vector<Recipe> cublas_gemm_recipes(const Gpu& gpu, const std::string& revision);

}  // namespace rafter::cuda
