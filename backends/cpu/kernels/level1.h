#pragma once

#include "backends/cpu/kernels/kernel_set.h"
#include "backends/cpu/kernels/loops.h"

namespace rafter::cpu {
namespace {

template <class T>
T dot(const Part<T>& p) {
  return sum_over<T, 2>(p.count,
                        [x = p.x + p.first, y = p.y + p.first](auto at) { return at(x) * at(y); });
}

template <class T>
T reduce_sum(const Part<T>& p) {
  return sum_over<T, 4>(p.count, [x = p.x + p.first](auto at) { return at(x); });
}

template <class T>
[[gnu::always_inline]] inline T write_part(const Part<T>& p, auto value) {
  write_over(p.out + p.first, p.count, p.past_caches, value);
  if (p.past_caches) finish_streaming();
  return 0;
}

template <class T>
T vector_add(const Part<T>& p) {
  return write_part(p, [x = p.x + p.first, y = p.y + p.first](auto at) { return at(x) + at(y); });
}

template <class T>
T triad(const Part<T>& p) {
  return write_part(p, [b = p.x + p.first, c = p.y + p.first, s = splat(p.s)](auto at) {
    return at(b) + (s * at(c));
  });
}

template <class T>
T saxpy(const Part<T>& p) {
  return write_part(p, [x = p.x + p.first, y = p.out + p.first, s = splat(p.s)](auto at) {
    return at(y) + (s * at(x));
  });
}

}  // namespace
}  // namespace rafter::cpu
