#pragma once

#include "backends/cpu/kernels/output.h"

namespace rafter::cpu {
namespace {

template <class T>
Real<T> dot(const Part<T>& p) {
  return sum_over<T, 2>(p.count,
                        [x = p.x + p.first, y = p.y + p.first](auto at) { return at(x) * at(y); });
}

template <class T>
Real<T> reduce_sum(const Part<T>& p) {
  return sum_over<T, 4>(p.count, [x = p.x + p.first](auto at) { return at(x); });
}

template <class T>
[[gnu::always_inline]] inline Real<T> write_part(const Part<T>& p, auto value) {
  Output<T>(p.out + p.first, p.past_caches).append(p.count, value);
  return 0;
}

template <class T>
Real<T> vector_add(const Part<T>& p) {
  return write_part(p, [x = p.x + p.first, y = p.y + p.first](auto at) { return at(x) + at(y); });
}

template <class T>
Real<T> triad(const Part<T>& p) {
  return write_part(p, [b = p.x + p.first, c = p.y + p.first, s = splat(p.s)](auto at) {
    return at(b) + (s * at(c));
  });
}

template <class T>
Real<T> saxpy(const Part<T>& p) {
  return write_part(p, [x = p.x + p.first, y = p.out + p.first, s = splat(p.s)](auto at) {
    return at(y) + (s * at(x));
  });
}

}  // namespace
}  // namespace rafter::cpu
