#pragma once

// What all kernels share. Kernels are extern "C", and the host finds them by name.

#include "backends/cuda/kernels/geometry.h"

using Index = unsigned long long;

// The widest access that a thread can make.
template <class T>
struct alignas(kPackBytes) Pack {
  static constexpr int kSize = kPackBytes / sizeof(T);
  T value[kSize];
};

template <class T>
__device__ Pack<T> load_pack(const T* from) {
  return *reinterpret_cast<const Pack<T>*>(from);
}

template <class T>
__device__ void store_pack(T* to, Pack<T> pack) {
  *reinterpret_cast<Pack<T>*>(to) = pack;
}

template <class T>
__device__ T warp_sum(T value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

// The block's sum, in its first warp. Every thread must call it, with a barrier between two calls.
template <class T>
__device__ T block_sum(T value) {
  __shared__ T warps[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  return threadIdx.x < 32 ? warp_sum(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : T(0))
                          : T(0);
}

inline __device__ Index global_ns() {
  Index now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// The SM's mean clock since this was made.
struct ClockMeter {
  Index start_ns = global_ns();
  long long start_cycles = clock64();

  [[nodiscard]] __device__ double hertz() const {
    const long long cycles = clock64() - start_cycles;
    return static_cast<double>(cycles) / static_cast<double>(global_ns() - start_ns) * 1e9;
  }
};

// Ends a compute probe whose thread did `multiply_adds`. Tensor work lowers the clock only while it
// runs, so each probe reports its own.
inline __device__ void finish_probe(const PeakArguments& probe, double multiply_adds,
                                    const ClockMeter& clock) {
  const double sum = block_sum(2 * multiply_adds);
  if (threadIdx.x != 0) return;
  atomicAdd(probe.total, sum);
  if (blockIdx.x == 0) *probe.clock_hz = clock.hertz();
}
