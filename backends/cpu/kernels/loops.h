#pragma once

// Loops over arrays of any length. Their bodies are written once, for whole and partial vectors:
// each takes an `at`, and at(p) is the vector of the array p at the loop's position.

#include <cstdint>

#include "backends/cpu/kernels/vector.h"

namespace rafter::cpu {
namespace {

// Enough independent sums to cover the latency of an addition at two a clock.
inline constexpr std::size_t kUnroll = 8;

template <class T>
struct Whole {
  std::size_t i;

  Vector<T> operator()(const T* array) const { return load(array + i); }
  void put(T* array, Vector<T> value) const { store(array + i, value); }
  // Over the whole loop, fetches the `pass`th of `Passes` parts of an array of n.
  template <std::size_t Passes>
  void prefetch(const T* array, std::size_t n, std::size_t pass) const {
    __builtin_prefetch(array + (((pass * n) + i) / Passes), 0, 2);
  }
};

template <class T>
struct Partial {
  std::size_t i, count;

  Vector<T> operator()(const T* array) const { return load_first(array + i, count); }
  void put(T* array, Vector<T> value) const { store_first(array + i, value, count); }
  template <std::size_t Passes>
  void prefetch(const T* /*array*/, std::size_t /*n*/, std::size_t /*pass*/) const {}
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
// part, so several keep more requests to DRAM in flight.
template <class T, std::size_t Streams = 1>
[[gnu::always_inline]] inline T sum_over(std::size_t n, auto term) {
  constexpr std::size_t kEach = kUnroll / Streams;
  constexpr std::size_t kStep = kEach * kLanes<T>;
  // Parts that are a large power of two apart evict each other from L1.
  const std::size_t skew = Streams > 1 && n >= (1 << 20) ? 4352 / sizeof(T) : 0;
  const std::size_t part = ((n / Streams) - skew) / kStep * kStep;
  Vector<T> sums[kUnroll]{};
  for (std::size_t i = 0; i < part; i += kStep) {
#pragma GCC unroll 8
    for (std::size_t u = 0; u < kUnroll; ++u) {
      sums[u] += term(Whole<T>{i + (u / kEach * part) + (u % kEach * kLanes<T>)});
    }
  }
  std::size_t i = Streams * part;
  for (; i + kLanes<T> <= n; i += kLanes<T>) sums[0] += term(Whole<T>{i});
  if (i < n) {
    // The terms of the lanes past the end need not be zero.
    T lanes[kLanes<T>];
    store(lanes, term(Partial<T>{i, n - i}));
    sums[1] += load_first(lanes, n - i);
  }
  return sum_all<T>(sums);
}

// out = value(at) over n elements. If `past_caches`, the kernel must end with finish_streaming().
template <class T>
[[gnu::always_inline]] inline void write_over(T* out, std::size_t n, bool past_caches, auto value) {
  std::size_t i = 0;
  const auto put = [&](auto at) { at.put(out, value(at)); };
  if (past_caches) {
    i = least(n, -reinterpret_cast<std::uintptr_t>(out) % sizeof(Vector<T>) / sizeof(T));
    if (i > 0) put(Partial<T>{0, i});
#pragma GCC unroll 4
    for (const std::size_t end = n - ((n - i) % kLanes<T>); i < end; i += kLanes<T>) {
      store_streaming(out + i, value(Whole<T>{i}));
    }
  } else {
#pragma GCC unroll 4
    for (const std::size_t end = n - (n % kLanes<T>); i < end; i += kLanes<T>) put(Whole<T>{i});
  }
  if (i < n) put(Partial<T>{i, n - i});
}

}  // namespace
}  // namespace rafter::cpu
