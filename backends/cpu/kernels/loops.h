#pragma once

// Loops over arrays of any length. Their bodies are written once, for whole and partial vectors:
// each takes an `at`, and at(p) is the vector of the array p at the loop's position.

#include "backends/cpu/kernels/vector.h"

namespace rafter::cpu {
namespace {

// Enough independent sums to cover the latency of an addition at two a clock.
inline constexpr std::size_t kUnroll = 8;

template <class T>
inline constexpr std::size_t kLineElements = kLineBytes / sizeof(T);

// An element's position in its line.
template <class T>
std::size_t in_line(const T* element) {
  return reinterpret_cast<std::uintptr_t>(element) % kLineBytes / sizeof(T);
}

template <class T>
Vector<T> lane_numbers() {
  static constexpr Real<T> kNumbers[]{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers);
}

template <class T>
struct Whole {
  std::size_t i;

  Vector<T> operator()(const auto* array) const { return load(array + i); }
  void put(auto* array, Vector<T> value) const { store(array + i, value); }
  // The neighbours, in an array of n.
  Vector<T> left(const T* array) const { return load(array + i - 1); }
  Vector<T> right(const T* array, std::size_t /*n*/) const { return load(array + i + 1); }
  // `value`, with `filler` in the lanes past the end.
  [[nodiscard]] Vector<T> only(Vector<T> value, Vector<T> /*filler*/ = Vector<T>{}) const {
    return value;
  }
};

template <class T>
struct Partial {
  std::size_t i, count;

  Vector<T> operator()(const auto* array) const { return load_first(array + i, count); }
  void put(auto* array, Vector<T> value) const { store_first(array + i, value, count); }

  // Those beyond the array's ends are 0.
  Vector<T> left(const T* array) const {
    if (i > 0) return load_first(array + i - 1, count);
    Real<T> lanes[kLanes<T> + 1];
    lanes[0] = 0;
    store(lanes + 1, load_first(array, count));
    return load(lanes);
  }
  Vector<T> right(const T* array, std::size_t n) const {
    return load_first(array + i + 1, least(count, n - i - 1));
  }

  [[nodiscard]] Vector<T> only(Vector<T> value, Vector<T> filler = Vector<T>{}) const {
    return lane_numbers<T>() < static_cast<Real<T>>(static_cast<int>(count)) ? value : filler;
  }
};

template <class T>
T sum_all(Vector<T> (&sums)[kUnroll]) {
#pragma GCC unroll 4
  for (std::size_t half = kUnroll / 2; half > 0; half /= 2) {
    for (std::size_t u = 0; u < half; ++u) sums[u] += sums[u + half];
  }
  return sum_lanes<T>(sums[0]);
}

// The sum of term(at) over n elements, read as `Streams` parts at once. Prefetchers follow each
// part, so several keep more requests to DRAM in flight. The term of zeros must be zero.
template <class T, std::size_t Streams>
[[gnu::always_inline]] inline Real<T> sum_over(std::size_t n, auto term) {
  constexpr std::size_t kEach = kUnroll / Streams;
  constexpr std::size_t kStride = kEach * kLanes<T>;
  // Parts that are a large power of two apart evict each other from L1.
  const std::size_t skew = n >= (1 << 20) ? 4352 / sizeof(T) : 0;
  const std::size_t part = ((n / Streams) - skew) / kStride * kStride;
  Vector<T> sums[kUnroll]{};
  for (std::size_t i = 0; i < part; i += kStride) {
#pragma GCC unroll 8
    for (std::size_t u = 0; u < kUnroll; ++u) {
      sums[u] += term(Whole<T>{i + (u / kEach * part) + (u % kEach * kLanes<T>)});
    }
  }
  std::size_t i = Streams * part;
  for (; i + kLanes<T> <= n; i += kLanes<T>) sums[0] += term(Whole<T>{i});
  if (i < n) sums[1] += term(Partial<T>{i, n - i});
  return sum_all<Real<T>>(sums);
}

// The loops below take four vectors at a step, which are whole lines wherever stores can stream.
template <class T>
inline constexpr std::size_t kStep = 4 * kLanes<T>;

template <class T>
[[gnu::always_inline]] inline void take_step(std::size_t i, auto action) {
  action(Whole<T>{i}, Whole<T>{i + kLanes<T>}, Whole<T>{i + (2 * kLanes<T>)},
         Whole<T>{i + (3 * kLanes<T>)});
}

// Calls gather(at...) over the elements from `i` to `n`.
template <class T>
[[gnu::always_inline]] inline void gather_over(std::size_t i, std::size_t n, auto gather) {
  for (; i + kStep<T> <= n; i += kStep<T>) take_step<T>(i, gather);
  for (; i < n; i += kLanes<T>) gather(Partial<T>{i, least(kLanes<T>, n - i)});
}

// Into L2, whose queue to DRAM is longer than L1's.
template <class T>
void prefetch(const T* from, std::size_t count) {
  for (std::size_t i = 0; i < count; i += kLineElements<T>) __builtin_prefetch(from + i, 0, 2);
}

// Prefetching a plain stream from DRAM gains a seventh on a Xeon with AVX-512, and loses as much on
// an EPYC with AVX2.
inline constexpr bool kPrefetchesStreams = kVectorBytes == kLineBytes;

// read(at, array) is at(array).
template <bool Prefetching>
inline constexpr auto kRead = []<class T>(auto at, const T* array) {
  constexpr std::size_t kAhead = 1536 / sizeof(T);
  if (Prefetching) prefetch(array + at.i + kAhead, 1);
  return at(array);
};

// Gives kernel(read) the best way to read its large inputs.
[[gnu::always_inline]] inline auto with_read(bool past_caches, auto kernel) {
  if constexpr (kPrefetchesStreams) {
    if (past_caches) return kernel(kRead<true>);
  }
  return kernel(kRead<false>);
}

}  // namespace
}  // namespace rafter::cpu
