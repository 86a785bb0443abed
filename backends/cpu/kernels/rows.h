#pragma once

// Operations on the rows of a matrix. Those that pass over a row several times find it in a cache
// after the first, and meanwhile fetch the next, so that DRAM is not left idle.

#include <numbers>
#include <type_traits>

#include "backends/cpu/kernels/kernel_set.h"
#include "backends/cpu/kernels/loops.h"

namespace rafter::cpu {
namespace {

template <class T>
struct Row {
  std::size_t index;
  const T* x;
  const T* next;  // Or this one again, at the end.
  T* out;
};

template <class T>
[[gnu::always_inline]] inline T for_each_row(const Part<T>& p, auto action) {
  for (std::size_t i = p.first; i < p.first + p.count; ++i) {
    const T* x = p.x + (i * p.columns);
    action(Row<T>{i, x, i + 1 < p.rows ? x + p.columns : x, p.out + (i * p.columns)});
  }
  if (p.past_caches) finish_streaming();
  return 0;
}

// Rows at once share each load of the vector, and are that many streams from DRAM.
template <class T, std::size_t Rows>
void multiply_rows(const T* a, const T* x, std::size_t n, T* y) {
  Vector<T> sums[2][Rows]{};
  const auto add = [&](auto at, Vector<T>(&into)[Rows]) {
    const Vector<T> factor = at(x);
#pragma GCC unroll 4
    for (std::size_t r = 0; r < Rows; ++r) into[r] += at(a + (r * n)) * factor;
  };
  std::size_t i = 0;
  for (; i + (2 * kLanes<T>) <= n; i += 2 * kLanes<T>) {
    add(Whole<T>{i}, sums[0]);
    add(Whole<T>{i + kLanes<T>}, sums[1]);
  }
  for (; i < n; i += kLanes<T>) add(Partial<T>{i, least(kLanes<T>, n - i)}, sums[0]);
#pragma GCC unroll 4
  for (std::size_t r = 0; r < Rows; ++r) y[r] = sum_lanes<T>(sums[0][r] + sums[1][r]);
}

template <class T>
T gemv(const Part<T>& p) {
  std::size_t i = p.first;
  for (; i + 4 <= p.first + p.count; i += 4)
    multiply_rows<T, 4>(p.x + (i * p.columns), p.y, p.columns, p.out + i);
  for (; i < p.first + p.count; ++i)
    multiply_rows<T, 1>(p.x + (i * p.columns), p.y, p.columns, p.out + i);
  return 0;
}

// e^x for x <= 0, to 3 ulp: 2^k times a Taylor series in what is left, which is under ln 2 / 2.
template <class T>
[[gnu::always_inline]] inline Vector<T> exp_negative(Vector<T> x) {
  constexpr bool kSingle = sizeof(T) == 4;
  using Bits = Vector<std::conditional_t<kSingle, std::uint32_t, std::uint64_t>>;
  constexpr T kLowest = kSingle ? -87 : -708;
  // Adding this leaves the nearest integer in the low bits.
  constexpr T kRounder = kSingle ? T(0x1.8p23) : T(0x1.8p52);
  // ln 2 in two parts, the first so short that k times it is exact.
  constexpr T kLn2High = T(355) / 512;
  constexpr auto kLn2Low = static_cast<T>(std::numbers::ln2_v<long double> - kLn2High);
  constexpr int kDegree = kSingle ? 6 : 13;

  x = x < kLowest ? splat(kLowest) : x;
  const Vector<T> rounded = (x * std::numbers::log2e_v<T>)+kRounder;
  const Vector<T> k = rounded - kRounder;
  const Vector<T> r = x - (k * kLn2High) - (k * kLn2Low);
  double coefficient = 1;
#pragma GCC unroll 16
  for (int n = 2; n <= kDegree; ++n) coefficient /= n;
  Vector<T> series = splat(static_cast<T>(coefficient));
#pragma GCC unroll 16
  for (int n = kDegree; n > 0; --n) {
    coefficient *= n;
    series = (series * r) + static_cast<T>(coefficient);
  }
  return __builtin_bit_cast(Vector<T>,
                            __builtin_bit_cast(Bits, series) +
                                (__builtin_bit_cast(Bits, rounded) << (kSingle ? 23 : 52)));
}

template <class T>
T largest(const T* x, std::size_t n) {
  constexpr std::size_t kMaxima = 4;
  const auto larger = [](auto a, auto b) { return a > b ? a : b; };
  Vector<T> chains[kMaxima]{splat(x[0]), splat(x[0]), splat(x[0]), splat(x[0])};
  std::size_t i = 0;
  for (; i + (kMaxima * kLanes<T>) <= n; i += kMaxima * kLanes<T>) {
#pragma GCC unroll 4
    for (std::size_t u = 0; u < kMaxima; ++u)
      chains[u] = larger(chains[u], load(x + i + (u * kLanes<T>)));
  }
  T lanes[kLanes<T>];
  store(lanes, larger(larger(chains[0], chains[1]), larger(chains[2], chains[3])));
  T top = x[0];
  for (const T lane : lanes) top = larger(top, lane);
  for (; i < n; ++i) top = larger(top, x[i]);
  return top;
}

template <class T>
T softmax(const Part<T>& p) {
  return for_each_row(
      p, [n = p.columns, powers = p.scratch, past_caches = p.past_caches](Row<T> row) {
        const T total = sum_over<T>(n, [=, top = splat(largest(row.x, n))](auto at) {
          at.template prefetch<1>(row.next, n, 0);
          const Vector<T> power = exp_negative<T>(at(row.x) - top);
          at.put(powers, power);
          return power;
        });
        write_over(row.out, n, past_caches,
                   [=, factor = splat(1 / total)](auto at) { return at(powers) * factor; });
      });
}

template <class T>
Vector<T> inverse_root(T mean_square) {
  return splat(static_cast<T>(1 / __builtin_sqrt(mean_square)));
}

template <class T>
T rms_norm(const Part<T>& p) {
  return for_each_row(p, [&p, n = p.columns, gain = p.y](Row<T> row) {
    const T squares = sum_over<T>(n, [=](auto at) {
      at.template prefetch<2>(row.next, n, 0);
      return at(row.x) * at(row.x);
    });
    const Vector<T> factor = inverse_root((squares / static_cast<T>(n)) + p.s);
    write_over(row.out, n, p.past_caches, [=](auto at) {
      at.template prefetch<2>(row.next, n, 1);
      return at(row.x) * factor * at(gain);
    });
  });
}

template <class T>
T layer_norm(const Part<T>& p) {
  return for_each_row(p, [&p, n = p.columns, gain = p.y, bias = p.z](Row<T> row) {
    const Vector<T> mean = splat(sum_over<T>(n,
                                             [=](auto at) {
                                               at.template prefetch<3>(row.next, n, 0);
                                               return at(row.x);
                                             }) /
                                 static_cast<T>(n));
    const T squares = sum_over<T>(n, [=](auto at) {
      at.template prefetch<3>(row.next, n, 1);
      return (at(row.x) - mean) * (at(row.x) - mean);
    });
    const Vector<T> factor = inverse_root((squares / static_cast<T>(n)) + p.s);
    write_over(row.out, n, p.past_caches, [=](auto at) {
      at.template prefetch<3>(row.next, n, 2);
      return ((at(row.x) - mean) * factor * at(gain)) + at(bias);
    });
  });
}

template <class T>
T stencil(const Part<T>& p) {
  return for_each_row(p, [&p, n = p.columns, centre = p.s, side = p.t](Row<T> row) {
    // The scratch row stays zero, and stands for those beyond the edges.
    const T* above = row.index > 0 ? row.x - n : p.scratch;
    const T* below = row.index + 1 < p.rows ? row.x + n : p.scratch;
    const auto edge = [&](std::size_t j) {
      row.out[j] = (centre * row.x[j]) + (side * (above[j] + below[j] + (j > 0 ? row.x[j - 1] : 0) +
                                                  (j + 1 < n ? row.x[j + 1] : 0)));
    };
    edge(0);
    if (n > 2) {
      write_over(row.out + 1, n - 2, p.past_caches, [=, x = row.x](auto at) {
        at.template prefetch<1>(below + (2048 / sizeof(T)), n, 0);
        return (centre * at(x + 1)) +
               (side * ((at(above + 1) + at(below + 1)) + (at(x) + at(x + 2))));
      });
    }
    edge(n - 1);
  });
}

}  // namespace
}  // namespace rafter::cpu
