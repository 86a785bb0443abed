#include "backends/cuda/cublas.h"

namespace rafter::cuda {

// Where the loader finds it, or else where the toolkit that built this plugin has it.
plugin::Library load_cublas(std::string_view name) {
  const std::string file = fmt::format("lib{}.so.{}", name, CUBLAS_VER_MAJOR);
  return {{file, RAFTER_CUDA_LIBRARY_DIR "/" + file},
          fmt::format("cuBLAS {} is not installed", CUBLAS_VER_MAJOR),
          "Install it, or add its folder to LD_LIBRARY_PATH."};
}

const Lt& lt() {
  static const Lt instance;
  return instance;
}

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(status == CUBLAS_STATUS_NOT_SUPPORTED ? Fault::unavailable : Fault::failed,
              fmt::format("cuBLAS: {}", lt().cublasLtGetStatusString(status)));
}

}  // namespace rafter::cuda
