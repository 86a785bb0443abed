#include "backends/cuda/kernels/device.cuh"

namespace {

// A thread for each pack.
template <class T>
__device__ void triad(Index n, T s, const T* __restrict__ b, const T* __restrict__ c,
                      T* __restrict__ a) {
  const Index at = ((Index{blockIdx.x} * blockDim.x) + threadIdx.x) * Pack<T>::kSize;
  if (at + Pack<T>::kSize <= n) {
    Pack<T> sum = load_pack(b + at);
    const Pack<T> scaled = load_pack(c + at);
    for (int i = 0; i < Pack<T>::kSize; ++i) sum.value[i] += s * scaled.value[i];
    store_pack(a + at, sum);
  } else {
    for (Index i = at; i < n; ++i) a[i] = b[i] + (s * c[i]);
  }
}

// One launch of any grid. The block that finishes last adds up the blocks' sums in a fixed order,
// so the result is the same on every call, and sets `finished` back to 0.
template <class T>
__device__ void dot(Index n, const T* __restrict__ x, const T* __restrict__ y, T* result,
                    volatile T* parts, unsigned* finished) {
  constexpr int kSize = Pack<T>::kSize;
  const Index thread = (Index{blockIdx.x} * blockDim.x) + threadIdx.x;
  const Index packs = n / kSize;
  T sum =
      packs * kSize + thread < n ? x[(packs * kSize) + thread] * y[(packs * kSize) + thread] : 0;
#pragma unroll 4
  for (Index pack = thread; pack < packs; pack += Index{gridDim.x} * blockDim.x) {
    const Pack<T> left = load_pack(x + (pack * kSize));
    const Pack<T> right = load_pack(y + (pack * kSize));
    for (int i = 0; i < kSize; ++i) sum += left.value[i] * right.value[i];
  }
  sum = block_sum(sum);

  if (gridDim.x > 1) {
    bool last = false;
    if (threadIdx.x == 0) {
      parts[blockIdx.x] = sum;
      __threadfence();
      last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
    if (__syncthreads_or(last) == 0) return;
    sum = 0;
    for (unsigned i = threadIdx.x; i < gridDim.x; i += blockDim.x) sum += parts[i];
    sum = block_sum(sum);
  }
  if (threadIdx.x == 0) *result = sum;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define RAFTER_LEVEL1(T, suffix)                                                                \
  extern "C" __global__ void triad_##suffix(Index n, T s, const T* b, const T* c, T* a) {       \
    triad(n, s, b, c, a);                                                                       \
  }                                                                                             \
  extern "C" __global__ void dot_##suffix(Index n, const T* x, const T* y, T* result, T* parts, \
                                          unsigned* finished) {                                 \
    dot(n, x, y, result, parts, finished);                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

RAFTER_LEVEL1(float, f32)
RAFTER_LEVEL1(double, f64)
