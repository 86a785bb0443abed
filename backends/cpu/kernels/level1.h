#pragma once

#include "backends/cpu/kernels/vector.h"

namespace rafter::cpu {
namespace {

// Enough independent sums to cover the latency of an addition at two a clock.
inline constexpr std::size_t kUnroll = 8;

template <class T>
T sum_all(Vector<T> (&sums)[kUnroll]) {
#pragma GCC unroll 4
  for (std::size_t half = kUnroll / 2; half > 0; half /= 2) {
    for (std::size_t u = 0; u < half; ++u) sums[u] += sums[u + half];
  }
  return sum_lanes<T>(sums[0]);
}

template <class T>
T dot(const T* x, const T* y, std::size_t n) {
  constexpr std::size_t kStep = kUnroll * kLanes<T>;
  Vector<T> sums[kUnroll]{};
  std::size_t i = 0;
  for (; i + kStep <= n; i += kStep) {
#pragma GCC unroll 8
    for (std::size_t u = 0; u < kUnroll; ++u) {
      sums[u] += load(x + i + (u * kLanes<T>)) * load(y + i + (u * kLanes<T>));
    }
  }
  for (; i + kLanes<T> <= n; i += kLanes<T>) sums[0] += load(x + i) * load(y + i);
  T sum = sum_all<T>(sums);
  for (; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

// out[i] = value(i) for whole steps of vectors. Returns the number of elements that it covered.
template <bool Streaming, class T>
[[gnu::always_inline]] inline std::size_t map_vectors(T* out, std::size_t n, auto value) {
  constexpr std::size_t kStep = kUnroll * kLanes<T>;
  const std::size_t whole = n / kStep * kStep;
  for (std::size_t i = 0; i < whole; i += kStep) {
#pragma GCC unroll 8
    for (std::size_t u = 0; u < kStep; u += kLanes<T>) {
      (Streaming ? store_streaming<T> : store<T>)(out + i + u, value(i + u));
    }
  }
  if (Streaming) finish_streaming();
  return whole;
}

template <class T>
void triad(T* a, const T* b, const T* c, T s, std::size_t n, bool past_caches) {
  const auto value = [b, c, scale = splat(s)](std::size_t i) {
    return load(b + i) + (scale * load(c + i));
  };
  std::size_t i = past_caches ? map_vectors<true>(a, n, value) : map_vectors<false>(a, n, value);
  for (; i + kLanes<T> <= n; i += kLanes<T>) store(a + i, value(i));
  for (; i < n; ++i) a[i] = b[i] + (s * c[i]);
}

}  // namespace
}  // namespace rafter::cpu
