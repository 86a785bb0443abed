#pragma once

// A block is turned in registers into scratch memory, and written out from there while the next is
// turned. So DRAM is read and written at the same time, and both in runs of several lines.

#include "backends/cpu/kernels/loops.h"

namespace rafter::cpu {
namespace {

// Shuffles are quick only within 16 bytes, so a vector is loaded in pieces of that size.
template <class T>
inline constexpr std::size_t kPiece = kVectorBytes == 0 ? 1 : 16 / sizeof(T);
// The rows that are read together. More would thrash a cache set where they are a power of two
// apart.
template <class T>
inline constexpr std::size_t kBand = kVectorBytes >= 32 ? least(2 * kPiece<T>, 8) : kPiece<T>;

// Interleaves the lower or the upper halves of each piece of two vectors.
template <class T, std::size_t Upper, std::size_t... Lane>
[[gnu::always_inline]] inline auto zip(Lanes<T, kBand<T>> a, Lanes<T, kBand<T>> b) {
  constexpr std::size_t kSize = kPiece<T>;
  if constexpr (sizeof...(Lane) < kBand<T>) {
    return zip<T, Upper, Lane..., sizeof...(Lane)>(a, b);
  } else {
    return __builtin_shufflevector(a, b,
                                   ((Lane / kSize * kSize) + (Upper * kSize / 2) +
                                    (Lane % kSize / 2) + (Lane % 2 * kBand<T>))...);
  }
}

template <class T>
[[gnu::always_inline]] inline Lanes<T, kBand<T>> load_pieces(const T* from, std::size_t apart) {
  Lanes<T, kPiece<T>> low;
  __builtin_memcpy(&low, from, sizeof low);
  if constexpr (kBand<T> == kPiece<T>) {
    return low;
  } else {
    Lanes<T, kPiece<T>> high;
    __builtin_memcpy(&high, from + apart, sizeof high);
    return join(low, high);
  }
}

// Turns a band's rows, one piece wide.
template <class T>
[[gnu::always_inline]] inline void turn(const T* from, std::size_t stride, T* to,
                                        std::size_t to_stride) {
  constexpr std::size_t kSize = kPiece<T>;
  Lanes<T, kBand<T>> rows[kSize];
#pragma GCC unroll 8
  for (std::size_t r = 0; r < kSize; ++r)
    rows[r] = load_pieces(from + (r * stride), kSize * stride);
  if constexpr (kSize > 1) {
#pragma GCC unroll 3
    for (std::size_t done = 1; done < kSize; done *= 2) {
      Lanes<T, kBand<T>> zipped[kSize];
#pragma GCC unroll 4
      for (std::size_t r = 0; r < kSize / 2; ++r) {
        zipped[2 * r] = zip<T, 0>(rows[r], rows[r + (kSize / 2)]);
        zipped[(2 * r) + 1] = zip<T, 1>(rows[r], rows[r + (kSize / 2)]);
      }
#pragma GCC unroll 8
      for (std::size_t r = 0; r < kSize; ++r) rows[r] = zipped[r];
    }
  }
#pragma GCC unroll 8
  for (std::size_t r = 0; r < kSize; ++r)
    __builtin_memcpy(to + (r * to_stride), &rows[r], sizeof rows[r]);
}

// Two turned blocks fit in L2, which is larger on CPUs with AVX-512.
template <class T>
struct Block {
  static constexpr std::size_t kHeight = (kVectorBytes == 64 ? 128 : 512) / sizeof(T);
  static constexpr std::size_t kWidth = kVectorBytes == 64 ? 2048 : 512;
  // The padding keeps the turned rows out of each other's cache sets.
  static constexpr std::size_t kStride = kHeight + kLineElements<T>;

  std::size_t height, width;
  const T* from;
  T* turned;
  T* out;
  // The result's rows need not begin at a line. Each leaves its last line here, for the block below
  // to complete.
  T* carried;
  bool top, bottom;  // Of this thread's part.
};

// Calls action(i) for each vector of a line, whatever its type, as floats.
[[gnu::always_inline]] inline void over_line(auto action) {
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kLineElements<float>; i += kLanes<float>) action(i);
}
inline Vector<float> load_raw(const void* from, std::size_t i) {
  return load(static_cast<const float*>(from) + i);
}

template <bool Streaming>
void copy_line(void* to, const void* from) {
  over_line([=](std::size_t i) {
    (Streaming ? store_streaming<float> : store<float>)(static_cast<float*>(to) + i,
                                                        load_raw(from, i));
  });
}

// Streams a line whose first `bytes` are those of `early`, and the rest those of `late`.
inline void splice_line(void* to, const void* early, const void* late, std::size_t bytes) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  alignas(kLineBytes) static constexpr std::uint64_t kMasks[16]{kAll, kAll, kAll, kAll,
                                                                kAll, kAll, kAll, kAll};
  const char* const mask = reinterpret_cast<const char*>(kMasks) + kLineBytes - bytes;
  over_line([=](std::size_t i) {
    const auto bits = [i](const void* from) {
      return __builtin_bit_cast(WideBits, load_raw(from, i));
    };
    const WideBits spliced = (bits(early) & bits(mask)) | (bits(late) & ~bits(mask));
    store_streaming(static_cast<float*>(to) + i, __builtin_bit_cast(Vector<float>, spliced));
  });
}

// Writes one turned row. Past the caches, only the ends of a thread's part are less than a line.
template <class T>
[[gnu::always_inline]] inline void write_row(const Block<T>& block, std::size_t row,
                                             std::size_t out_stride, bool past_caches) {
  constexpr std::size_t kLine = kLineElements<T>;
  T* const out = block.out + (row * out_stride);
  const std::size_t skew = past_caches ? in_line(out) : 0;
  const T* const from = block.turned + (row * Block<T>::kStride) - skew;
  T* const to = out - skew;
  const std::size_t end = skew + block.height;
  const auto copy_part = [&](std::size_t first, std::size_t last) {
    // The same line a few rows on would otherwise hold up every store behind it.
    __builtin_prefetch(to + (8 * out_stride) + first, 1);
    for (std::size_t i = first; i < last; ++i) to[i] = from[i];
  };
  std::size_t i = 0;
  if (skew > 0) {
    T* const carried = block.carried + (row * kLine);
    i = least(kLine, end);
    if (!block.top && i == kLine) {
      splice_line(to, carried + kLine - skew, from, skew * sizeof(T));
    } else {
      for (std::size_t k = 0; k < skew && !block.top; ++k) to[k] = carried[kLine - skew + k];
      copy_part(skew, i);
    }
    if (!block.bottom) copy_line<false>(carried, from + end - kLine);
  }
  if (past_caches) {
    for (; i + kLine <= end; i += kLine) copy_line<true>(to + i, from + i);
  } else {
    for (; i + kLine <= end; i += kLine) copy_line<false>(to + i, from + i);
  }
  if (block.bottom && i < end) copy_part(i, end);
}

// Turns one block, and meanwhile writes the one before at the same pace.
template <class T>
void turn_block(const Block<T> block, const Block<T>& before, std::size_t stride,
                std::size_t out_stride, bool past_caches) {
  constexpr std::size_t kLine = kLineElements<T>;
  constexpr std::size_t kRows = kBand<T>;
  constexpr std::size_t kLinesAhead = kVectorBytes == 64 ? 2 : 4;
  const std::size_t tall = block.height / kRows * kRows;
  const std::size_t wide = block.width / kLine * kLine;
  std::size_t turned = 0;
  std::size_t written = 0;
  for (std::size_t r = 0; r < tall; r += kRows) {
    const T* const band = block.from + (r * stride);
    const T* const next = r + kRows < tall ? band + (kRows * stride) : block.from + block.width;
    for (std::size_t c = 0; c < wide; c += kLine) {
      const std::size_t ahead = c + (kLinesAhead * kLine);
      const T* const fetched = ahead < block.width ? band + ahead : next + (ahead - block.width);
#pragma GCC unroll 8
      for (std::size_t u = 0; u < kRows; ++u) prefetch(fetched + (u * stride), 1);
#pragma GCC unroll 4
      for (std::size_t k = c; k < c + kLine; k += kPiece<T>) {
        turn(band + k, stride, block.turned + (k * Block<T>::kStride) + r, Block<T>::kStride);
      }
      for (turned += kRows * kLine; written < least(turned / Block<T>::kHeight, before.width);
           ++written) {
        write_row(before, written, out_stride, past_caches);
      }
    }
  }
  for (std::size_t r = wide < block.width ? 0 : tall; r < block.height; ++r) {
    for (std::size_t c = r < tall ? wide : 0; c < block.width; ++c)
      block.turned[(c * Block<T>::kStride) + r] = block.from[(r * stride) + c];
  }
  for (; written < before.width; ++written) write_row(before, written, out_stride, past_caches);
}

// Blocks go across a panel of columns, which bounds the lines that are carried.
template <class T>
void transpose_words(const Part<T>& p) {
  using B = Block<T>;
  constexpr std::size_t kPanelWidth = 4096;
  constexpr std::size_t kTurned = B::kWidth * B::kStride;
  static_assert((2 * kTurned * sizeof(T)) + ((kPanelWidth + 2) * kLineBytes) <= kLeastRowScratch);
  T* const halves = static_cast<T*>(p.scratch) + kLineElements<T>;
  const bool past_caches = kHasStreaming && p.past_caches;
  const std::size_t end = p.first + p.count;
  B before{};
  for (std::size_t panel = 0; panel < p.columns; panel += kPanelWidth) {
    for (std::size_t i = p.first; i < end; i += B::kHeight) {
      for (std::size_t j = panel; j < least(p.columns, panel + kPanelWidth); j += B::kWidth) {
        const B block{.height = least(B::kHeight, end - i),
                      .width = least(B::kWidth, p.columns - j),
                      .from = p.x + (i * p.columns) + j,
                      .turned = before.turned == halves ? halves + kTurned : halves,
                      .out = p.out + (j * p.rows) + i,
                      .carried = halves + (2 * kTurned) + ((j - panel) * kLineElements<T>),
                      .top = i == p.first,
                      .bottom = i + B::kHeight >= end};
        turn_block(block, before, p.columns, p.rows, past_caches);
        before = block;
      }
    }
  }
  turn_block({}, before, p.columns, p.rows, past_caches);
  if (past_caches) finish_streaming();
}

template <class T>
Real<T> transpose(const Part<T>& p) {
  if constexpr (kNarrow<T>) {
    transpose_words(__builtin_bit_cast(Part<std::uint16_t>, p));
  } else {
    transpose_words(p);
  }
  return 0;
}

}  // namespace
}  // namespace rafter::cpu
