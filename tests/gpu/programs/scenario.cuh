#pragma once

// What the test programs share. Each runs the scenario that its first argument names.

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

inline void must(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

inline float* zeros(std::size_t count) {
  void* memory = nullptr;
  must(cudaMalloc(&memory, count * sizeof(float)));
  must(cudaMemset(memory, 0, count * sizeof(float)));
  return static_cast<float*>(memory);
}

struct Geometry {
  dim3 grid, block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

template <class... Arguments>
void launch(void (*kernel)(Arguments...), const Geometry& on, Arguments... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)...};
  must(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), on.grid, on.block, addresses,
                        on.shared_bytes, on.stream));
}

__device__ inline int thread_index() {
  return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
}

// 2 × rounds FLOPs for each thread. On zeros, it adds `rounds` to each element.
extern "C" __global__ void chain(float* data, float one, int rounds) {
  float value = data[thread_index()];
#pragma unroll 16
  for (int i = 0; i < rounds; ++i) value = (value * one) + one;
  data[thread_index()] = value;
}

struct Scenario {
  const char* name;
  void (*run)();
};

inline int run_scenario(int argc, char** argv, std::initializer_list<Scenario> scenarios) {
  for (const Scenario& scenario : scenarios) {
    if (argc < 2 || std::strcmp(argv[1], scenario.name) != 0) continue;
    scenario.run();
    must(cudaDeviceSynchronize());
    return 0;
  }
  std::fputs("name a scenario\n", stderr);
  return 2;
}
