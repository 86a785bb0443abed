#pragma once

#include "backends/cpu/kernels/loops.h"

namespace rafter::cpu {
namespace {

// Writes a result from start to end, a row at a time. Past the caches it writes whole lines even
// where rows end inside them: part of a line would have to be merged with the rest from DRAM, and
// every later store would wait for that.
//
// With `MindEnds`, a row's first and last elements are always in a Partial.
template <class T, bool MindEnds = false>
class Output {
 public:
  Output(T* start, bool past_caches)
      : start_(start), next_(start), streaming_(kHasStreaming && past_caches) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() {
    if (!streaming()) return;
    copy_pending(least(in_line(next_), next_ - start_), in_line(next_), next_);
    finish_streaming();
  }

  // Appends value(at) over `n` elements, and meanwhile calls gather(at...) over `m` elements of
  // `source`, so that one row's arithmetic and stores overlap another's loads. An element's value
  // is taken before the gather that has the same position.
  [[gnu::always_inline]] void append(std::size_t n, auto value, const T* source, std::size_t m,
                                     auto gather) {
    T* const out = next_;
    const bool past_caches = streaming();
    std::size_t i = past_caches ? (kLineElements<T> - in_line(out)) % kLineElements<T> : 0;
    if (MindEnds && i == 0) i = past_caches ? kLineElements<T> : kLanes<T>;
    i = least(i, n);
    append_slowly(out, 0, i, n, value);
    const std::size_t first_gather = i + lag(out + i, source);
    const std::size_t whole_steps = m / kStep<T> * kStep<T>;
    for (; i + kStep<T> + (MindEnds ? 1 : 0) <= n; i += kStep<T>) {
      take_step<T>(i, [&](auto... at) {
        // All are loaded first, since the compiler cannot move a load above a store.
        const Vector<T> values[]{value(at)...};
        const Vector<T>* next = values;
        if (past_caches) {
          (store_streaming(out + at.i, *next++), ...);
        } else {
          (at.put(out, *next++), ...);
        }
      });
      // Before the first gather, the difference wraps round.
      if (i - first_gather < whole_steps) take_step<T>(i - first_gather, gather);
    }
    append_slowly(out, i, n, n, value);
    next_ = out + n;
    gather_over<T>(least(i - least(i, first_gather), whole_steps), m, gather);
  }

  [[gnu::always_inline]] void append(std::size_t n, auto value) {
    append(n, value, nullptr, 0, [](auto...) {});
  }

 private:
  [[nodiscard]] bool streaming() const { return kHasStreaming && streaming_; }

  // A load waits for any recent store to its offset in a page, which can halve the rate. So loads
  // that would run beside the stores start this many elements later.
  static std::size_t lag(const T* stored, const T* loaded) {
    constexpr std::size_t kNearBytes = 256;
    constexpr std::size_t kLag = 2 * kNearBytes / sizeof(T);
    static_assert(kLag % kStep<T> == 0);
    const auto apart =
        reinterpret_cast<std::uintptr_t>(stored) - reinterpret_cast<std::uintptr_t>(loaded);
    return (apart + kNearBytes) % 4096 < 2 * kNearBytes ? kLag : 0;
  }

  [[gnu::always_inline]] void append_slowly(T* out, std::size_t i, std::size_t end, std::size_t n,
                                            auto value) {
    while (i < end) {
      const std::size_t filled = streaming() ? in_line(out + i) : 0;
      const Partial<T> at{i, least(least(kLanes<T>, kLineElements<T> - filled), end - i)};
      const bool whole = !MindEnds && i + kLanes<T> <= n;
      const Vector<T> vector = whole ? value(Whole<T>{i}) : value(at);
      i += at.count;
      if (!streaming()) {
        at.put(out, vector);
        continue;
      }
      store(pending_ + filled, vector);
      if (filled + at.count == kLineElements<T>) finish_line(out + i);
    }
  }

  void finish_line(T* end) {
    const std::size_t own = end - start_;
    if (own < kLineElements<T>) return copy_pending(own, kLineElements<T>, end);
    float* const line = reinterpret_cast<float*>(end) - kLineElements<float>;
    for (std::size_t i = 0; i < kLineElements<float>; i += kLanes<float>) {
      store_streaming(line + i, load(reinterpret_cast<const float*>(pending_) + i));
    }
  }

  // The last `count` of the `filled` elements, for a line that is shared with another's result.
  void copy_pending(std::size_t count, std::size_t filled, T* end) const {
    __builtin_memcpy(end - count, pending_ + filled - count, count * sizeof(T));
  }

  // The line that is being filled, and room for a vector to overhang it.
  alignas(kLineBytes) T pending_[kLineElements<T> + kLanes<T>];
  T* start_;
  T* next_;
  bool streaming_;
};

}  // namespace
}  // namespace rafter::cpu
