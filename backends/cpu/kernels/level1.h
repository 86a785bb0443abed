#pragma once

#include "backends/cpu/kernels/output.h"

namespace rafter::cpu {
namespace {

template <class T>
Real<T> dot(const Part<T>& p) {
  return with_read(p.past_caches, [n = p.count, x = p.x + p.first, y = p.y + p.first](auto read) {
    return sum_over<T, 2>(n, [=](auto at) { return read(at, x) * read(at, y); });
  });
}

template <class T>
Real<T> reduce_sum(const Part<T>& p) {
  return with_read(p.past_caches, [n = p.count, x = p.x + p.first](auto read) {
    return sum_over<T, 4>(n, [=](auto at) { return read(at, x); });
  });
}

// out = combine(a, b).
template <class T>
[[gnu::always_inline]] inline Real<T> write_part(const Part<T>& p, const T* a, const T* b,
                                                 auto combine, bool may_stream = true) {
  with_read(p.past_caches, [&p, combine, may_stream, a = a + p.first, b = b + p.first](auto read) {
    Output<T>(p.out + p.first, p.past_caches && may_stream).append(p.count, [=](auto at) {
      return combine(read(at, a), read(at, b));
    });
  });
  return 0;
}

template <class T>
Real<T> vector_add(const Part<T>& p) {
  return write_part(p, p.x, p.y, [](auto x, auto y) { return x + y; });
}

template <class T>
Real<T> triad(const Part<T>& p) {
  return write_part(p, p.x, p.y, [s = splat(p.s)](auto b, auto c) { return b + (s * c); });
}

template <class T>
Real<T> saxpy(const Part<T>& p) {
  // Streaming over lines that were just read gains a quarter on an EPYC with AVX2, and loses a
  // third on a Xeon with AVX-512.
  return write_part(
      p, p.x, p.out, [s = splat(p.s)](auto x, auto y) { return y + (s * x); },
      kVectorBytes < kLineBytes);
}

}  // namespace
}  // namespace rafter::cpu
