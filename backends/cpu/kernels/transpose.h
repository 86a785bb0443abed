#pragma once

// A block is turned in registers into scratch memory, and written out from there, so that both the
// reads and the writes of DRAM are long runs.

#include "backends/cpu/kernels/output.h"

namespace rafter::cpu {
namespace {

// Exchanges the off-diagonal blocks of side `Distance` in a square of vectors, then smaller ones.
template <class T, std::size_t Distance, std::size_t... Lane>
[[gnu::always_inline]] inline void turn(Vector<T> (&rows)[kLanes<T>]) {
  if constexpr (sizeof...(Lane) < kLanes<T>) {
    turn<T, Distance, Lane..., sizeof...(Lane)>(rows);
  } else if constexpr (Distance > 0) {
#pragma GCC unroll 16
    for (std::size_t r = 0; r < kLanes<T>; ++r) {
      if ((r & Distance) != 0) continue;
      const Vector<T> upper = rows[r];
      const Vector<T> lower = rows[r + Distance];
      rows[r] = __builtin_shufflevector(
          upper, lower, ((Lane & Distance) != 0 ? kLanes<T> + Lane - Distance : Lane)...);
      rows[r + Distance] = __builtin_shufflevector(
          upper, lower, ((Lane & Distance) != 0 ? kLanes<T> + Lane : Lane + Distance)...);
    }
    turn<T, Distance / 2, Lane...>(rows);
  }
}

inline constexpr std::size_t kBlockWidth = 256;

// `to` has room for whole squares. Rows are first copied side by side, one after another: where
// they are a power of two apart, reading them together would thrash one cache set.
template <class T>
void turn_block(const T* from, std::size_t stride, std::size_t height, std::size_t width, T* to,
                std::size_t to_stride) {
  constexpr std::size_t kSide = kLanes<T>;
  alignas(kLineBytes) Real<T> staged[kSide][kBlockWidth + kLineElements<Real<T>>]{};
  for (std::size_t i = 0; i < height; i += kSide) {
    for (std::size_t r = 0; r < least(kSide, height - i); ++r) {
      const T* row = from + ((i + r) * stride);
      // The runs are too short for the hardware's prefetcher.
      prefetch(row + (2 * stride), width);
      gather_over<T>(0, width, [&](auto... at) { (store(staged[r] + at.i, at(row)), ...); });
    }
    for (std::size_t j = 0; j < width; j += kSide) {
      Vector<T> rows[kSide];
#pragma GCC unroll 16
      for (std::size_t r = 0; r < kSide; ++r) rows[r] = load(&staged[r][j]);
      turn<T, kSide / 2>(rows);
#pragma GCC unroll 16
      for (std::size_t r = 0; r < kSide; ++r) store(to + ((j + r) * to_stride) + i, rows[r]);
    }
  }
}

template <class T>
Real<T> transpose(const Part<T>& p) {
  constexpr std::size_t kHeight = 1024 / sizeof(T);
  // The padding keeps the turned rows out of each other's cache sets.
  constexpr std::size_t kStride = kHeight + kLineElements<T>;
  static_assert(kBlockWidth * kStride * sizeof(T) <= kLeastRowScratch);
  T* const turned = static_cast<T*>(p.scratch);
  for (std::size_t i = p.first; i < p.first + p.count; i += kHeight) {
    const std::size_t height = least(kHeight, p.first + p.count - i);
    for (std::size_t j = 0; j < p.columns; j += kBlockWidth) {
      const std::size_t width = least(kBlockWidth, p.columns - j);
      turn_block(p.x + (i * p.columns) + j, p.columns, height, width, turned, kStride);
      for (std::size_t r = 0; r < width; ++r) {
        Output<T>(p.out + ((j + r) * p.rows) + i, p.past_caches)
            .append(height, [row = turned + (r * kStride)](auto at) { return at(row); });
      }
    }
  }
  return 0;
}

}  // namespace
}  // namespace rafter::cpu
