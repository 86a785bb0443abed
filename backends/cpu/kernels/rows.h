#pragma once

// Operations on the rows of a matrix. Those that need a statistic of the row gather it from one
// row while they write the one before, so that DRAM is read and written at an even pace.

#include "backends/cpu/kernels/output.h"

namespace rafter::cpu {
namespace {

// Rows at once share each load of the vector. They are `apart` rows from each other, so that each
// is one long stream from DRAM.
template <class T, std::size_t Rows>
void multiply_rows(const T* a, const T* x, std::size_t n, T* y, std::size_t apart, auto read) {
  Vector<T> sums[2][Rows]{};
  const auto add = [&](auto at, Vector<T>(&into)[Rows]) {
    const Vector<T> factor = at(x);
#pragma GCC unroll 4
    for (std::size_t r = 0; r < Rows; ++r) into[r] += read(at, a + (r * apart * n)) * factor;
  };
  std::size_t i = 0;
  for (; i + (2 * kLanes<T>) <= n; i += 2 * kLanes<T>) {
    add(Whole<T>{i}, sums[0]);
    add(Whole<T>{i + kLanes<T>}, sums[1]);
  }
  for (; i < n; i += kLanes<T>) add(Partial<T>{i, least(kLanes<T>, n - i)}, sums[0]);
#pragma GCC unroll 4
  for (std::size_t r = 0; r < Rows; ++r)
    store_one(y + (r * apart), sum_lanes<Real<T>>(sums[0][r] + sums[1][r]));
}

template <class T>
Real<T> gemv(const Part<T>& p) {
  // Streams that are a large power of two apart evict each other.
  const std::size_t quarter = (p.count / 4) - (p.count >= 256 && p.count / 4 % 2 == 0 ? 1 : 0);
  with_read(p.past_caches, [&](auto read) {
    const T* const a = p.x + (p.first * p.columns);
    T* const y = p.out + p.first;
    for (std::size_t i = 0; i < quarter; ++i)
      multiply_rows<T, 4>(a + (i * p.columns), p.y, p.columns, y + i, quarter, read);
    for (std::size_t i = 4 * quarter; i < p.count; ++i)
      multiply_rows<T, 1>(a + (i * p.columns), p.y, p.columns, y + i, 0, read);
  });
  return 0;
}

// How far ahead of its loads a row is fetched. The hardware's prefetchers stop at each 4 kB.
inline constexpr std::size_t kAheadBytes = 3072;

template <class T>
void fetch_ahead(const T* row, Whole<T> first, auto... /*rest*/) {
  prefetch(row + first.i + (kAheadBytes / sizeof(T)), kStep<T>);
}
template <class T>
void fetch_ahead(const T* /*row*/, Partial<T> /*at*/) {}

// Calls action(output, x, written, gathered) for each row x and once more. It is to write
// `written` elements of the row before x, and to gather `gathered` of x: each is all or none.
template <class T>
[[gnu::always_inline]] inline Real<T> overlap_rows(const Part<T>& p, auto action) {
  const std::size_t n = p.columns;
  Output<T> output(p.out + (p.first * n), p.past_caches);
  for (std::size_t i = 0; i <= p.count; ++i) {
    action(output, p.x + ((p.first + i) * n), i > 0 ? n : 0, i < p.count ? n : 0);
  }
  return 0;
}

inline constexpr auto kLarger = [](auto a, auto b) { return a > b ? a : b; };

template <class T>
inline constexpr T kLog2E = T(1.4426950408889634);

// The series has the least relative error in 2^f for f within 1/2 of 0: under 2 units of roundoff.
template <class T>
struct Format {
  using Bits = std::uint32_t;
  static constexpr int kFractionBits = 23;
  static constexpr float kBias = 127;
  static constexpr float kSeries[]{1.32779389e-3F, 9.67575764e-3F, 5.55070960e-2F,
                                   2.40221143e-1F, 6.93146968e-1F, 1.00000007F};
};
template <>
struct Format<double> {
  using Bits = std::uint64_t;
  static constexpr int kFractionBits = 52;
  static constexpr double kBias = 1023;
  static constexpr double kSeries[]{7.037757413068679e-9,
                                    1.0208609370917465e-7,
                                    1.3215660148485666e-6,
                                    1.525265771529905e-5,
                                    1.5403529966153483e-4,
                                    1.3333558229311983e-3,
                                    9.618129108031122e-3,
                                    5.550410866445364e-2,
                                    2.4022650695908773e-1,
                                    6.931471805599498e-1,
                                    1.0};
};

// Replaces each x <= 0 by e^x, or by 0 where that is not a normal number. It is 2^k 2^f, with k
// whole. The vectors go through each stage together, since one's chain of operations is longer than
// some cores can look past.
template <class T, std::size_t Count>
[[gnu::always_inline]] inline void exponentiate(Vector<T> (&x)[Count], Vector<T> floor) {
  using Bits = Lanes<typename Format<T>::Bits, kLanes<T>>;
  constexpr int kShift = Format<T>::kFractionBits;
  // Adding this leaves the biased exponent of 2^k in the low bits.
  constexpr T kRounder = T(3ULL << (kShift - 1)) + Format<T>::kBias;
  constexpr auto& kSeries = Format<T>::kSeries;

  Vector<T> rounded[Count];
  Vector<T> series[Count];
#pragma GCC unroll 4
  for (std::size_t u = 0; u < Count; ++u) {
    const Vector<T> exponent = kLarger(floor, x[u]) * kLog2E<T>;
    rounded[u] = exponent + kRounder;
    x[u] = exponent - (rounded[u] - kRounder);
    series[u] = splat(kSeries[0]);
  }
#pragma GCC unroll 16
  for (std::size_t term = 1; term < sizeof kSeries / sizeof(T); ++term) {
#pragma GCC unroll 4
    for (std::size_t u = 0; u < Count; ++u) series[u] = (series[u] * x[u]) + kSeries[term];
  }
#pragma GCC unroll 4
  for (std::size_t u = 0; u < Count; ++u) {
    x[u] =
        series[u] * __builtin_bit_cast(Vector<T>, __builtin_bit_cast(Bits, rounded[u]) << kShift);
  }
}

// Three rows are in hand: one's maximum is found, the powers of the one before are summed and kept,
// and those of the one before that are scaled and written.
template <class T>
Real<T> softmax(const Part<T>& p) {
  using R = Real<T>;
  if (p.count == 0) return 0;
  const std::size_t n = p.columns;
  const T* const last = p.x + ((p.first + p.count - 1) * n);
  R* const powers = static_cast<R*>(p.scratch);
  const Vector<T> lowest = splat<R>(-__builtin_inff());
  const auto raise = [=](Vector<T>& tops, const T* row, auto... at) {
    fetch_ahead(row, at...);
    ((tops = kLarger(tops, at.only(at(row), lowest))), ...);
  };
  // With a constant, GCC compares and blends, and does not use the instruction for a maximum.
  const Vector<T> floor = opaque(splat(-Format<R>::kBias / kLog2E<R>));
  Vector<T> tops = lowest;
  gather_over<T>(0, n, [&](auto... at) { raise(tops, p.x + (p.first * n), at...); });
  Vector<T> factor{};
  return overlap_rows(p, [&](auto& output, const T* x, std::size_t written, std::size_t gathered) {
    const Vector<T> top = splat(fold_lanes<R>(tops, kLarger));
    const T* const next = x < last ? x + n : x;
    Vector<T> total{};
    tops = lowest;
    output.append(
        written, [=](auto at) { return at(powers) * factor; }, x, gathered,
        [&](auto... at) {
          raise(tops, next, at...);
          Vector<T> terms[]{at.only(at(x) - top, lowest)...};
          exponentiate<R>(terms, floor);
          std::size_t u = 0;
          ((at.put(powers, terms[u]), total += terms[u++]), ...);
        });
    factor = splat(1 / sum_lanes<R>(total));
  });
}

template <class T>
Vector<T> inverse_root(T mean_square) {
  if constexpr (sizeof(T) == 4) {
    return splat(1 / __builtin_sqrtf(mean_square));
  } else {
    return splat(1 / __builtin_sqrt(mean_square));
  }
}

template <class T>
Real<T> rms_norm(const Part<T>& p) {
  using R = Real<T>;
  const std::size_t n = p.columns;
  const R share = 1 / static_cast<R>(n);
  Vector<T> factor{};
  return overlap_rows(p, [&](auto& output, const T* x, std::size_t written, std::size_t gathered) {
    Vector<T> squares{};
    output.append(
        written,
        [=, row = x - written, gain = p.y](auto at) { return at(row) * factor * at(gain); }, x,
        gathered,
        [&](auto... at) {
          fetch_ahead(x, at...);
          squares += ((at(x) * at(x)) + ...);
        });
    factor = inverse_root((sum_lanes<R>(squares) * share) + p.s);
  });
}

// One pass gives the mean and the variance, from the differences from the row's first element. If
// that lies far out, the variance is what is left of a cancellation, and the pass is made again
// from the mean.
template <class T>
Real<T> layer_norm(const Part<T>& p) {
  using R = Real<T>;
  constexpr R kMostCancelled = 8;
  const std::size_t n = p.columns;
  const R share = 1 / static_cast<R>(n);
  R mean = 0;
  Vector<T> factor{};
  return overlap_rows(p, [&](auto& output, const T* x, std::size_t written, std::size_t gathered) {
    const auto normalise = [=, row = x - written, centre = splat(mean), gain = p.y,
                            bias = p.z](auto at) {
      return ((at(row) - centre) * factor * at(gain)) + at(bias);
    };
    Vector<T> sum{};
    Vector<T> squares{};
    const auto gather = [&](auto... at) {
      fetch_ahead(x, at...);
      [&](auto... difference) {
        sum += (difference + ...);
        squares += ((difference * difference) + ...);
      }(at.only(at(x) - mean)...);
    };
    // Says whether the variance can be trusted.
    const auto settle = [&] {
      const R shift = sum_lanes<R>(sum) * share;
      const R variance = (sum_lanes<R>(squares) * share) - (shift * shift);
      mean += shift;
      factor = inverse_root(kLarger(R{0}, variance) + p.s);
      sum = squares = Vector<T>{};
      return shift * shift <= kMostCancelled * variance;
    };
    if (gathered > 0) mean = load_one(x);
    output.append(written, normalise, x, gathered, gather);
    if (settle()) return;
    gather_over<T>(0, n, gather);
    settle();
  });
}

// Whole rows, as one run of `count` elements. The lanes whose neighbour is in another row drop it.
template <class T>
[[gnu::always_inline]] inline void stencil_run(const Part<T>& p, Output<T, true>& output,
                                               const T* x, const T* above, const T* below,
                                               std::size_t count) {
  std::size_t row_start = p.columns;
  output.append(
      count,
      [=, &row_start, n = p.columns, centre = p.s, side = p.t](auto at) {
        Vector<T> left = at.left(x);
        Vector<T> right = at.right(x, count);
        for (std::size_t edge = row_start; edge <= at.i + kLanes<T>; edge += n) [[unlikely]] {
          if (edge <= at.i) row_start = edge + n;
          const auto lane = static_cast<Real<T>>(static_cast<int>(edge - at.i));
          left = lane_numbers<T>() == lane ? Vector<T>{} : left;
          right = lane_numbers<T>() == lane - 1 ? Vector<T>{} : right;
        }
        return (centre * at(x)) + (side * ((at(above) + at(below)) + (left + right)));
      },
      below, count, [=](auto... at) { fetch_ahead(below, at...); });
}

template <class T>
Real<T> stencil(const Part<T>& p) {
  const std::size_t n = p.columns;
  const std::size_t end = p.first + p.count;
  // The scratch row stays zero, and stands for those beyond the edges.
  const T* const zeros = static_cast<const T*>(p.scratch);
  Output<T, true> output(p.out + (p.first * n), p.past_caches);
  for (std::size_t i = p.first; i < end;) {
    const T* x = p.x + (i * n);
    const bool top = i == 0;
    const bool bottom = i + 1 == p.rows;
    const std::size_t rows = top || bottom ? 1 : least(end, p.rows - 1) - i;
    stencil_run(p, output, x, top ? zeros : x - n, bottom ? zeros : x + n, rows * n);
    i += rows;
  }
  return 0;
}

}  // namespace
}  // namespace rafter::cpu
