// Operations with a block for each row of a matrix.

#include "backends/cuda/kernels/device.cuh"

namespace {

// A thread's share of a row. It keeps as much as fits in registers, and reads any more again for
// each pass. Its packs are aligned in memory, so the first and last can hang over the row's ends.
template <class T>
class Row {
 public:
  static constexpr int kSize = Pack<T>::kSize;

  __device__ Row(const Operands<T>& o, Index index)
      : x_(o.x + (index * o.columns)),
        out_(o.out + (index * o.columns)),
        columns_(static_cast<long long>(o.columns)),
        shift_(static_cast<int>(index * o.columns % kSize)) {
#pragma unroll
    for (int i = 0; i < kHeldPacks; ++i) held_[i] = load(x_, position(i), true);
  }

  // A pack of a vector that has an element for each column.
  __device__ Pack<T> across(const T* vector, long long at) const {
    return load(vector, at, shift_ == 0);
  }

  // Calls action(pack, position). Elements beyond the row are zero.
  __device__ void each_pack(auto action) const {
#pragma unroll
    for (int i = 0; i < kHeldPacks; ++i) {
      if (position(i) < columns_) action(held_[i], position(i));
    }
#pragma unroll 2
    for (long long at = position(kHeldPacks); at < columns_; at += blockDim.x * kSize)
      action(load(x_, at, true), at);
  }

  __device__ void each(auto action) const {
    each_pack([&](const Pack<T>& pack, long long at) {
      const bool whole = is_whole(at);
#pragma unroll
      for (int i = 0; i < kSize; ++i) {
        if (whole || has(at + i)) action(pack.value[i]);
      }
    });
  }

  // Of term(x) over the whole row.
  __device__ T sum(auto term) const {
    T total = 0;
    each([&](T x) { total += term(x); });
    return block_sum(total);
  }

  // The result is value(x), times `gain` and plus `bias` unless they are null.
  __device__ void write(const T* gain, const T* bias, auto value) const {
    each_pack([&](Pack<T> pack, long long at) {
      for (T& x : pack.value) x = value(x);
      if (gain != nullptr) {
        const Pack<T> gains = across(gain, at);
        const Pack<T> biases = bias != nullptr ? across(bias, at) : Pack<T>{};
        for (int i = 0; i < kSize; ++i)
          pack.value[i] = (pack.value[i] * gains.value[i]) + biases.value[i];
      }
      if (is_whole(at)) return store_pack(out_ + at, pack);
#pragma unroll
      for (int i = 0; i < kSize; ++i) {
        if (has(at + i)) out_[at + i] = pack.value[i];
      }
    });
  }

 private:
  [[nodiscard]] __device__ int position(int i) const {
    return static_cast<int>(((i * blockDim.x) + threadIdx.x) * kSize) - shift_;
  }
  [[nodiscard]] __device__ bool has(long long at) const { return at >= 0 && at < columns_; }
  [[nodiscard]] __device__ bool is_whole(long long at) const {
    return at >= 0 && at + kSize <= columns_;
  }

  __device__ Pack<T> load(const T* array, long long at, bool aligned) const {
    Pack<T> pack;
    if (is_whole(at)) {
      if (aligned) return load_pack(array + at);
      for (int i = 0; i < kSize; ++i) pack.value[i] = array[at + i];
    } else {
      for (int i = 0; i < kSize; ++i) pack.value[i] = has(at + i) ? array[at + i] : 0;
    }
    return pack;
  }

  const T* x_;
  T* out_;
  long long columns_;
  int shift_;
  Pack<T> held_[kHeldPacks];
};

template <class T>
__device__ void for_each_row(const Operands<T>& o, auto action) {
  for (Index index = blockIdx.x; index < o.rows; index += gridDim.x)
    action(Row<T>(o, index), index);
}

template <class T>
__device__ void gemv(const Operands<T>& o) {
  for_each_row(o, [&](const Row<T>& row, Index index) {
    T sum = 0;
    row.each_pack([&](const Pack<T>& pack, long long at) {
      const Pack<T> factors = row.across(o.y, at);
      for (int i = 0; i < Pack<T>::kSize; ++i) sum += pack.value[i] * factors.value[i];
    });
    sum = block_sum(sum);
    if (threadIdx.x == 0) o.out[index] = sum;
  });
}

template <class T>
__device__ void softmax(const Operands<T>& o) {
  for_each_row(o, [&](const Row<T>& row, Index) {
    const auto lowest = static_cast<T>(-__builtin_huge_val());
    T top = lowest;
    row.each([&](T x) { top = max(top, x); });
    top = block_reduce(top, lowest, [](T a, T b) { return max(a, b); });
    const auto power = [top](T x) { return exp(x - top); };
    row.write(nullptr, nullptr,
              [&, factor = 1 / row.sum(power)](T x) { return power(x) * factor; });
  });
}

template <bool Centred, class T>
__device__ void normalise(const Operands<T>& o) {
  for_each_row(o, [&](const auto& row, Index) {
    const auto n = static_cast<T>(o.columns);
    const T mean = Centred ? row.sum([](T x) { return x; }) / n : 0;
    const T factor = rsqrt((row.sum([=](T x) { return (x - mean) * (x - mean); }) / n) + o.s);
    row.write(o.y, Centred ? o.z : nullptr, [=](T x) { return (x - mean) * factor; });
  });
}

template <class T>
__device__ void rms_norm(const Operands<T>& o) {
  normalise<false>(o);
}

template <class T>
__device__ void layer_norm(const Operands<T>& o) {
  normalise<true>(o);
}

}  // namespace

RAFTER_KERNEL(gemv, kBlockThreads)
RAFTER_KERNEL(softmax, kResidentThreads)
RAFTER_KERNEL(rms_norm, kResidentThreads)
RAFTER_KERNEL(layer_norm, kResidentThreads)
