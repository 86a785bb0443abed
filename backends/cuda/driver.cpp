#include "backends/cuda/driver.h"

namespace rafter::cuda {
namespace {

const Driver& functions() {
  static const Driver instance;
  return instance;
}

std::string describe(CUresult result) {
  const char* text = nullptr;
  functions().cuGetErrorString(result, &text);
  return text != nullptr ? text : fmt::format("error {}", static_cast<int>(result));
}

bool initialise() {
  if (const CUresult result = functions().cuInit(0); result != CUDA_SUCCESS) {
    throw Error(
        Fault::unavailable, "the NVIDIA driver says: " + describe(result),
        "Check that nvidia-smi lists the GPU, and that CUDA_VISIBLE_DEVICES does not hide it.");
  }
  int version = 0;
  functions().cuDriverGetVersion(&version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw Error(Fault::unavailable,
                fmt::format("the driver supports CUDA {}, and Rafter was built with CUDA {}",
                            version / 1000, CUDA_VERSION / 1000),
                "Update the driver, or build Rafter with the older toolkit.");
  }
  return true;
}

}  // namespace

const Driver& driver() {
  [[maybe_unused]] static const bool initialised = initialise();
  return functions();
}

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  throw Error(Fault::failed, "CUDA: " + describe(result));
}

}  // namespace rafter::cuda
