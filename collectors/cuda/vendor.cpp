#include "collectors/cuda/vendor.h"

namespace rafter::collector {

// The program may call CUDA while it exits, so nothing in the collector is ever destroyed.
const plugin::Library& cupti_library() {
  static const std::string name = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  static const auto* library = new plugin::Library(
      {name, RAFTER_CUPTI_DIR "/" + name}, "cannot find " + name,
      "Install CUPTI, which is part of the CUDA Toolkit, or add its folder to LD_LIBRARY_PATH.");
  return *library;
}

const Cupti& cupti() {
  static const auto* functions = new Cupti;
  return *functions;
}

const Driver& driver() {
  static const auto* functions = new Driver;
  return *functions;
}

void check(CUptiResult result, std::string_view action) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw Error(Fault::unavailable,
                "the driver denies this user the GPU's counters (ERR_NVGPUCTRPERM)",
                "Run as root, start the container with --cap-add SYS_ADMIN, or have the nvidia "
                "module loaded with NVreg_RestrictProfilingToAdminUsers=0.");
  }
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Error(Fault::unavailable, "another profiler is using CUPTI in this process",
                "Run the program without torch.profiler, Nsight or the like.");
  }
  const char* name = "an unknown error";
  cupti().cuptiGetResultString(result, &name);
  throw Error(Fault::failed, fmt::format("cannot {}: {}", action, name));
}

void check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  driver().cuGetErrorString(result, &name);
  throw Error(Fault::failed,
              fmt::format("cannot {}: {}", action, name != nullptr ? name : "an unknown error"));
}

}  // namespace rafter::collector
