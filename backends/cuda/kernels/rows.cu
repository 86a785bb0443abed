// Operations with a team of threads for each row of a matrix. A short row's team is part of a warp,
// and the block has one at each y. A long row's is the blocks at each y of the grid, which must all
// be resident.

#include "backends/cuda/kernels/operation.cuh"

namespace {

class Team {
 public:
  __device__ explicit Team(Notice* notices) : notices_(notices + (2 * blockIdx.x * gridDim.y)) {
    // The numbers go on from the last launch's.
    if (gridDim.y > 1)
      meeting_ = max(notice(0, blockIdx.y).low >> 32, notice(1, blockIdx.y).low >> 32);
  }

  [[nodiscard]] static __device__ unsigned size() { return gridDim.y * blockDim.x; }
  [[nodiscard]] static __device__ unsigned member() {
    return (blockIdx.y * blockDim.x) + threadIdx.x;
  }

  template <class T>
  __device__ T reduce(T value, T neutral, auto combine) {
    value = block_reduce(value, neutral, combine);
    if (gridDim.y == 1) return value;
    ++meeting_;
    if (threadIdx.x == 0) tell(value);
    value = neutral;
#pragma unroll 1
    for (unsigned block = threadIdx.x; block < gridDim.y; block += blockDim.x)
      value = combine(value, static_cast<T>(hear(block)));
    return block_reduce(value, neutral, combine);
  }

 private:
  // A block can be one meeting ahead of another, so meetings take turns with its two notices.
  [[nodiscard]] __device__ volatile Notice& notice(unsigned meeting, unsigned block) const {
    return notices_[(meeting % 2 * gridDim.y) + block];
  }

  __device__ void tell(double value) const {
    const auto [low, high] = bit_cast<Pack<unsigned, 2>>(value).value;
    notice(meeting_, blockIdx.y).low = (Index{meeting_} << 32) | low;
    notice(meeting_, blockIdx.y).high = (Index{meeting_} << 32) | high;
  }

  [[nodiscard]] __device__ double hear(unsigned block) const {
    while (true) {
      const Index low = notice(meeting_, block).low;
      const Index high = notice(meeting_, block).high;
      if (low >> 32 == meeting_ && high >> 32 == meeting_)
        return bit_cast<double>((high << 32) | (low & 0xffffffff));
    }
  }

  Notice* notices_;
  unsigned meeting_ = 0;
};

// A thread's share of a row, which it keeps in registers. If that is too long, passes go back and
// forth over it in stretches. Its packs are aligned in memory, so the first and last hang over.
template <class T>
class Row {
 public:
  static constexpr int kSize = kPackSize<T>;

  // A row past the last is empty.
  __device__ Row(const Arrays<T>& o, const RowLayout& layout, Index index, Team& team)
      : o_(o), team_(team), start_(index * o.columns), stretches_(layout.stretches) {
    const unsigned early = static_cast<unsigned>(start_) & (layout.alignment - 1);
    column_ = index < o.rows ? static_cast<int>((Team::member() * kSize) - early)
                             : static_cast<long long>(o.columns);
    hold();
    if (layout.ahead == 0 || start_ + o.columns + layout.ahead > o.rows * o.columns) return;
    const T* later = o.x + start_ + column_ + layout.ahead;
#pragma unroll
    for (int i = 0; i < kHeldPacks; ++i) {
      if (i * stride() < span_.end) prefetch(later + (i * stride()));
    }
  }

  // The part of a vector, with an element for each column, that lies beside a pack.
  [[nodiscard]] __device__ Values<T> beside(const T* vector, int at) const {
    return widen<T>(load_within(vector, column_ + at, o_.columns));
  }

  [[nodiscard]] __device__ bool is_all_held() const { return stretches_ == 1; }

  // Combines all that map(values, at) makes of the row's packs. With `keep`, that replaces them.
  __device__ Real<T> sum(auto map, bool keep = false) { return reduce(map, 0, Plus(), keep); }
  __device__ Real<T> reduce(auto map, Real<T> neutral, auto combine, bool keep = false) {
    Real<T> total = neutral;
    each_pack([&](Bits& pack, int at, Span span) {
      Values<T> values = widen<T>(pack);
      map(values, at);
      if (keep) pack = narrow<T>(values);
      fill_outside(values, span, neutral);
#pragma unroll
      for (int i = 0; i < kSize; ++i) total = combine(total, values.value[i]);
    });
    return team_.reduce(total, neutral, combine);
  }

  __device__ void write(auto map) {
    each_pack([&](Bits& pack, int at, Span span) {
      Values<T> values = widen<T>(pack);
      map(values, at);
      store_span(o_.out + (start_ + column_) + at, narrow<T>(values), span);
    });
  }

 private:
  [[nodiscard]] static __device__ int stride() { return static_cast<int>(Team::size()) * kSize; }

  __device__ void hold() {
    span_ = {span_until(-column_).end, span_until(o_.columns - column_).end};
    const T* from = o_.x + (start_ + column_);
#pragma unroll
    for (int i = 0; i < kHeldPacks; ++i) {
      if (i * stride() < span_.end) held_[i] = load_once(from + (i * stride()));
    }
  }

  __device__ void each_pack(auto action) {
#pragma unroll 1
    for (unsigned left = stretches_;;) {
#pragma unroll
      for (int i = 0; i < kHeldPacks; ++i) {
        const int at = i * stride();
        if (at < span_.end) action(held_[i], at, Span{i == 0 ? span_.begin : 0, span_.end - at});
      }
      if (--left == 0) break;
      column_ += direction_ * kHeldPacks * stride();
      hold();
    }
    direction_ = -direction_;
  }

  const Arrays<T>& o_;
  Team& team_;
  Index start_;
  unsigned stretches_;
  int direction_ = 1;
  long long column_;  // Of the first pack that is held.
  Span span_;         // The row, counted from there.
  Bits held_[kHeldPacks];
};

template <class T>
__device__ void for_each_row(const Arrays<T>& o, const RowLayout& layout, auto action) {
  Team team(layout.notices);
  for (Index top = Index{blockIdx.x} * blockDim.y; top < o.rows;
       top += Index{gridDim.x} * blockDim.y) {
    Row<T> row(o, layout, top + threadIdx.y, team);
    action(row, top + threadIdx.y);
  }
}

// A map of packs that applies `function` to each element.
__device__ auto each(auto function) {
  return [=](auto& values, int /*at*/) {
#pragma unroll
    for (auto& value : values.value) value = function(value);
  };
}

template <class T>
__device__ void gemv(const Arrays<T>& o, const RowLayout& layout) {
  for_each_row(o, layout, [&](Row<T>& row, Index index) {
    const Real<T> sum = row.sum([&](Values<T>& values, int at) {
      const Values<T> factors = row.beside(o.y, at);
      for (int i = 0; i < kPackSize<T>; ++i) values.value[i] *= factors.value[i];
    });
    if (Team::member() == 0 && index < o.rows) o.out[index] = narrow<T>(sum);
  });
}

// Of an x that is at most 0. The hardware's is good to two units in the last place near 0, and
// where it is worse, the result no longer counts beside the row's largest.
__device__ float exponential(float x) {
  constexpr float kLog2E = 1.44269504F;  // NOLINT(modernize-use-std-numbers): no library here.
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * kLog2E));
  return power;
}
// Inlined for every element, it would drive the row out of the registers.
__noinline__ __device__ double exponential(double x) { return exp(x); }

template <class T>
__device__ void softmax(const Arrays<T>& o, const RowLayout& layout) {
  using R = Real<T>;
  for_each_row(o, layout, [&](Row<T>& row, Index) {
    const R top = row.reduce(each([](R x) { return x; }), static_cast<R>(-__builtin_huge_val()),
                             [](R a, R b) { return max(a, b); });
    const auto powers = each([=](R x) { return exponential(x - top); });
    // Only f64's exponential costs enough to be worth keeping.
    const bool keep = sizeof(T) == 8 && row.is_all_held();
    const R factor = 1 / row.sum(powers, keep);
    row.write([&](Values<T>& values, int at) {
      if (!keep) powers(values, at);
      for (int i = 0; i < kPackSize<T>; ++i) values.value[i] *= factor;
    });
  });
}

template <bool Centred, class T>
__device__ void normalise(const Arrays<T>& o, const RowLayout& layout) {
  using R = Real<T>;
  for_each_row(o, layout, [&](Row<T>& row, Index) {
    const auto n = static_cast<R>(o.columns);
    const R mean = Centred ? row.sum(each([](R x) { return x; })) / n : 0;
    const R factor = rsqrt((row.sum(each([=](R x) { return (x - mean) * (x - mean); })) / n) + o.s);
    row.write([&](Values<T>& values, int at) {
      const Values<T> gains = row.beside(o.y, at);
      const Values<T> biases = Centred ? row.beside(o.z, at) : Values<T>{};
      for (int i = 0; i < kPackSize<T>; ++i)
        values.value[i] = ((values.value[i] - mean) * factor * gains.value[i]) + biases.value[i];
    });
  });
}

template <class T>
__device__ void rms_norm(const Arrays<T>& o, const RowLayout& layout) {
  normalise<false>(o, layout);
}

template <class T>
__device__ void layer_norm(const Arrays<T>& o, const RowLayout& layout) {
  normalise<true>(o, layout);
}

}  // namespace

RAFTER_KERNEL(gemv, RowLayout, kResidentThreads)
RAFTER_KERNEL(softmax, RowLayout, kResidentThreads)
RAFTER_KERNEL(rms_norm, RowLayout, kResidentThreads)
RAFTER_KERNEL(layer_norm, RowLayout, kResidentThreads)
