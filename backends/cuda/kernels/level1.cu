#include "backends/cuda/kernels/device.cuh"

namespace {

// out = combine(x, y), with a thread for each pack.
template <class T>
__device__ void map(const Operands<T>& o, const T* y, auto combine) {
  const Index at = ((Index{blockIdx.x} * blockDim.x) + threadIdx.x) * Pack<T>::kSize;
  if (at + Pack<T>::kSize <= o.columns) {
    Pack<T> left = load_pack(o.x + at);
    const Pack<T> right = load_pack(y + at);
    for (int i = 0; i < Pack<T>::kSize; ++i) left.value[i] = combine(left.value[i], right.value[i]);
    store_pack(o.out + at, left);
  } else {
    for (Index i = at; i < o.columns; ++i) o.out[i] = combine(o.x[i], y[i]);
  }
}

template <class T>
__device__ void vector_add(const Operands<T>& o) {
  map(o, o.y, [](T x, T y) { return x + y; });
}

template <class T>
__device__ void saxpy(const Operands<T>& o) {
  map<T>(o, o.out, [&](T x, T y) { return (o.s * x) + y; });
}

template <class T>
__device__ void triad(const Operands<T>& o) {
  map(o, o.y, [&](T b, T c) { return b + (o.s * c); });
}

// The sum of x, or of x y, in one launch of any grid. The block that finishes last adds up the
// blocks' sums in a fixed order, so every call gives the same result, and sets `finished` back to
// 0.
template <bool Products, class T>
__device__ void reduce(const Operands<T>& o, volatile T* parts, unsigned* finished) {
  constexpr int kSize = Pack<T>::kSize;
  const Index thread = (Index{blockIdx.x} * blockDim.x) + threadIdx.x;
  const Index packs = o.columns / kSize;
  const Index odd = (packs * kSize) + thread;
  T sum = odd < o.columns ? o.x[odd] * (Products ? o.y[odd] : 1) : 0;
#pragma unroll 4
  for (Index pack = thread; pack < packs; pack += Index{gridDim.x} * blockDim.x) {
    const Pack<T> left = load_pack(o.x + (pack * kSize));
    const Pack<T> right = Products ? load_pack(o.y + (pack * kSize)) : left;
    for (int i = 0; i < kSize; ++i) sum += left.value[i] * (Products ? right.value[i] : 1);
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
  if (threadIdx.x == 0) *o.out = sum;
}

}  // namespace

RAFTER_KERNEL(vector_add, kBlockThreads)
RAFTER_KERNEL(saxpy, kBlockThreads)
RAFTER_KERNEL(triad, kBlockThreads)

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define RAFTER_REDUCTION(name, T, products)                                      \
  extern "C" __global__ void name(Operands<T> o, T* parts, unsigned* finished) { \
    reduce<products>(o, parts, finished);                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

RAFTER_REDUCTION(dot_f32, float, true)
RAFTER_REDUCTION(dot_f64, double, true)
RAFTER_REDUCTION(reduce_sum_f32, float, false)
RAFTER_REDUCTION(reduce_sum_f64, double, false)
