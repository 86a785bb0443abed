#include "backends/cuda/kernels/operation.cuh"

namespace {

// out = combine(x, y), with a thread for each pack. y may be the result.
template <class T>
__device__ void map(const Arrays<T>& o, const T* y, auto combine) {
  const Index at = ((Index{blockIdx.x} * blockDim.x) + threadIdx.x) * kPackSize<T>;
  if (at >= o.columns) return;
  Values<T> left = widen<T>(load_bits(o.x + at));
  const Values<T> right = widen<T>(load_pack(reinterpret_cast<const unsigned*>(y + at)));
#pragma unroll
  for (int i = 0; i < kPackSize<T>; ++i) left.value[i] = combine(left.value[i], right.value[i]);
  store_span(o.out + at, narrow<T>(left), span_until(o.columns - at));
}

template <class T>
__device__ void vector_add(const Arrays<T>& o, NoLayout /*layout*/) {
  map(o, o.y, Plus());
}

template <class T>
__device__ void saxpy(const Arrays<T>& o, NoLayout /*layout*/) {
  map<T>(o, o.out, [&](auto x, auto y) { return (o.s * x) + y; });
}

template <class T>
__device__ void triad(const Arrays<T>& o, NoLayout /*layout*/) {
  map(o, o.y, [&](auto b, auto c) { return b + (o.s * c); });
}

// The sum of x, or of x y, in one launch of any grid. The block that finishes last adds up the
// blocks' sums in a fixed order, so every call gives the same result.
template <bool Products, class T>
__device__ void reduce(const Arrays<T>& o, const SumLayout& layout) {
  constexpr int kSize = kPackSize<T>;
  const Index thread = (Index{blockIdx.x} * blockDim.x) + threadIdx.x;
  const Index packs = o.columns / kSize;
  const Index odd = (packs * kSize) + thread;
  Real<T> sum = odd < o.columns ? widen(o.x[odd]) * (Products ? widen(o.y[odd]) : 1) : 0;
#pragma unroll 4
  for (Index pack = thread; pack < packs; pack += Index{gridDim.x} * blockDim.x) {
    const Values<T> left = widen<T>(load_bits(o.x + (pack * kSize)));
    const Values<T> right = Products ? widen<T>(load_bits(o.y + (pack * kSize))) : left;
    for (int i = 0; i < kSize; ++i) sum += left.value[i] * (Products ? right.value[i] : 1);
  }
  sum = block_sum(sum);

  if (gridDim.x > 1) {
    volatile Real<T>* parts = static_cast<Real<T>*>(layout.parts);
    bool last = false;
    if (threadIdx.x == 0) {
      parts[blockIdx.x] = sum;
      __threadfence();
      last = atomicInc(layout.finished, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
    if (__syncthreads_or(last) == 0) return;
    sum = 0;
    for (unsigned i = threadIdx.x; i < gridDim.x; i += blockDim.x) sum += parts[i];
    sum = block_sum(sum);
  }
  if (threadIdx.x == 0) *o.out = narrow<T>(sum);
}

template <class T>
__device__ void dot(const Arrays<T>& o, const SumLayout& layout) {
  reduce<true>(o, layout);
}

template <class T>
__device__ void reduce_sum(const Arrays<T>& o, const SumLayout& layout) {
  reduce<false>(o, layout);
}

}  // namespace

RAFTER_KERNEL(vector_add, NoLayout, kBlockThreads)
RAFTER_KERNEL(saxpy, NoLayout, kBlockThreads)
RAFTER_KERNEL(triad, NoLayout, kBlockThreads)
RAFTER_KERNEL(dot, SumLayout, kBlockThreads)
RAFTER_KERNEL(reduce_sum, SumLayout, kBlockThreads)
