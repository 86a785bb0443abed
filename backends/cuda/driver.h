#pragma once

#include <cuda.h>

#include "backends/support/library.h"

namespace rafter::cuda {

struct Driver {
  plugin::Library library{
      {"libcuda.so.1"}, "no NVIDIA driver is installed", "It needs an NVIDIA GPU and its driver."};
  RAFTER_IMPORT(cuInit);
  RAFTER_IMPORT(cuGetErrorString);
  RAFTER_IMPORT(cuDriverGetVersion);
  RAFTER_IMPORT(cuDeviceGetCount);
  RAFTER_IMPORT(cuDeviceGet);
  RAFTER_IMPORT(cuDeviceGetName);
  RAFTER_IMPORT(cuDeviceGetAttribute);
  RAFTER_IMPORT(cuDeviceGetUuid);
  RAFTER_IMPORT(cuDeviceGetPCIBusId);
  RAFTER_IMPORT(cuDeviceTotalMem);
  RAFTER_IMPORT(cuDevicePrimaryCtxRetain);
  RAFTER_IMPORT(cuCtxSetCurrent);
  RAFTER_IMPORT(cuModuleLoadData);
  RAFTER_IMPORT(cuModuleGetFunction);
  RAFTER_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  RAFTER_IMPORT(cuFuncSetAttribute);
  RAFTER_IMPORT(cuLaunchKernel);
  RAFTER_IMPORT(cuLaunchCooperativeKernel);
  RAFTER_IMPORT(cuTensorMapEncodeTiled);
  RAFTER_IMPORT(cuMemAlloc);
  RAFTER_IMPORT(cuMemFree);
  RAFTER_IMPORT(cuMemHostAlloc);
  RAFTER_IMPORT(cuMemFreeHost);
  RAFTER_IMPORT(cuMemGetInfo);
  RAFTER_IMPORT(cuMemcpyHtoD);
  RAFTER_IMPORT(cuMemcpyDtoH);
  RAFTER_IMPORT(cuMemcpyDtoD);
  RAFTER_IMPORT(cuMemcpy2DAsync);
  RAFTER_IMPORT(cuMemsetD8);
  RAFTER_IMPORT(cuStreamSynchronize);
  RAFTER_IMPORT(cuEventCreate);
  RAFTER_IMPORT(cuEventRecord);
  // The toolkit's header may name a later version of this, which adds nothing that is needed here.
  CUresult (*event_elapsed_ms)(float*, CUevent, CUevent) =
      library.find<CUresult(float*, CUevent, CUevent)>("cuEventElapsedTime");
};

// Initialised on first use. Throws an unavailable Error, with the remedy, if no GPU can be used.
const Driver& driver();

// Throws unless the result is success.
void check(CUresult result);

}  // namespace rafter::cuda
