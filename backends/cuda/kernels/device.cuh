#pragma once

// What all kernels share. Kernels are extern "C", and the host finds them by name.

#include "backends/cuda/kernels/geometry.h"

using Index = unsigned long long;

// What a thread moves in one access. By default, the most that it can.
template <class T, int Size = kPackBytes / sizeof(T)>
struct alignas(Size * sizeof(T)) Pack {
  static constexpr int kSize = Size;
  T value[Size];
};

template <class T, int Size = Pack<T>::kSize>
__device__ Pack<T, Size> load_pack(const T* from) {
  return *reinterpret_cast<const Pack<T, Size>*>(from);
}

template <class T, int Size>
__device__ void store_pack(T* to, Pack<T, Size> pack) {
  *reinterpret_cast<Pack<T, Size>*>(to) = pack;
}

// Combines a value of each of `lanes` neighbouring threads, and gives them all the result.
template <class T>
__device__ T warp_reduce(T value, auto combine, unsigned lanes = 32) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) {
    if (distance < lanes) value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
}

// The same across a block's width. A block of several rows must be at most a warp wide.
template <class T>
__device__ T block_reduce(T value, T neutral, auto combine) {
  if (blockDim.x <= 32) return warp_reduce(value, combine, blockDim.x);
  value = warp_reduce(value, combine);
  __shared__ T warps[32];
  const unsigned lane = threadIdx.x % 32;
  if (lane == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  value = lane < blockDim.x / 32 ? warps[lane] : neutral;
  __syncthreads();
  return warp_reduce(value, combine);
}

template <class T>
__device__ T block_sum(T value) {
  return block_reduce(value, T(0), [](T a, T b) { return a + b; });
}

inline __device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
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
