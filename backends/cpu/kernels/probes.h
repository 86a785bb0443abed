#pragma once

#include "backends/cpu/kernels/loops.h"

namespace rafter::cpu {
namespace {

// Every register but the two constants holds a chain of dependent operations.
inline constexpr int kChains = kFused ? kRegisters * 3 / 4 : kRegisters - 2;
inline constexpr int kStepsPerRound = 16384;

template <class T>
double peak_operations_per_round() {
  return (kFused ? 2.0 : 1.0) * kChains * kStepsPerRound * kLanes<T>;
}

// Each operation, whether it adds the ulp or multiplies by one plus the ulp, raises a value near 1
// by exactly one ulp, and a fused one does both. So the results count the operations that ran.
template <class T>
double peak(std::uint64_t rounds) {
  constexpr T kUlp = sizeof(T) == 4 ? T(0x1p-23) : T(0x1p-52);
  const Vector<T> ulp = opaque(splat(kUlp));
  const Vector<T> factor = opaque(splat<T>(1 + kUlp));
  double operations = 0;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    Vector<T> chains[kChains];
#pragma GCC unroll 32
    for (auto& chain : chains) chain = opaque(splat<T>(1));
#pragma GCC unroll kStepsUnrolled
    for (int step = 0; step < kStepsPerRound; ++step) {
#pragma GCC unroll 32
      for (int i = 0; i < kChains; ++i) {
        if constexpr (kFused) {
          chains[i] = (chains[i] * factor) + ulp;
        } else {
          chains[i] = i % 2 == 0 ? chains[i] * factor : chains[i] + ulp;
        }
      }
    }
    Vector<T> gained{};
#pragma GCC unroll 32
    for (const auto& chain : chains) gained += chain - splat<T>(1);
    operations += static_cast<double>(sum_lanes<T>(gained) / kUlp);
  }
  return operations;
}

// Reads a slab as `Streams` parts at once. Prefetchers follow each part, so several parts keep more
// requests to DRAM in flight.
template <std::size_t Streams>
[[gnu::always_inline]] inline void read_pass(const float* in, std::size_t n, auto use) {
  constexpr std::size_t kEach = kUnroll / Streams;
  const std::size_t part = n / Streams;
  for (const float* end = in + part; in < end; in += kEach * kLanes<float>) {
#pragma GCC unroll 8
    for (std::size_t u = 0; u < kUnroll; ++u) {
      use(u, in + (u / kEach * part) + (u % kEach * kLanes<float>));
    }
  }
}

template <std::size_t Streams, bool Prefetching = false>
double read_probe(const StreamArguments& slab) {
  const float* in = slab.in;
  const std::size_t n = slab.n;
  // Additions would limit the rate from L1, so only the last pass has them.
  for (std::uint64_t pass = slab.passes; pass > 1; --pass) {
    read_pass<Streams>(in, n, [](std::size_t, const float* at) {
      if (Prefetching) kRead<true>(Whole<float>{0}, at);  // Only its prefetch is left.
      [[maybe_unused]] const Vector<float> value =
          *reinterpret_cast<const volatile Vector<float>*>(at);
    });
    compiler_fence();
  }
  Vector<float> sums[kUnroll]{};
  read_pass<Streams>(in, n, [&](std::size_t u, const float* at) {
    sums[u] += kRead<Prefetching>(Whole<float>{0}, at);
  });
  return sum_all<float>(sums);
}

// out[i] = value(i), where n is a multiple of the stride.
template <bool Streaming, class T>
[[gnu::always_inline]] inline void map_vectors(T* out, std::size_t n, auto value) {
  constexpr std::size_t kStride = kUnroll * kLanes<T>;
  for (std::size_t i = 0; i < n; i += kStride) {
#pragma GCC unroll 8
    for (std::size_t u = 0; u < kStride; u += kLanes<T>) {
      (Streaming ? store_streaming<T> : store<T>)(out + i + u, value(i + u));
    }
  }
  if (Streaming) finish_streaming();
}

template <bool Streaming>
[[gnu::always_inline]] inline double write_passes(const StreamArguments& slab, auto value) {
  float* out = slab.out;
  const std::size_t n = slab.n;
  for (std::uint64_t pass = slab.passes; pass > 0; --pass) {
    map_vectors<Streaming>(out, n, value);
    compiler_fence();
  }
  return 0;
}

template <bool Streaming, bool Prefetching = false>
double copy_probe(const StreamArguments& slab) {
  return write_passes<Streaming>(
      slab, [in = slab.in](std::size_t i) { return kRead<Prefetching>(Whole<float>{i}, in); });
}

// Each stream stores whole lines in its turn, so that none is left half written.
inline double four_copies_probe(const StreamArguments& slab) {
  constexpr std::size_t kTurn = 2 * kLineBytes / sizeof(float);
  const float* in = slab.in;
  float* out = slab.out;
  const std::size_t n = slab.n;
  for (std::uint64_t pass = slab.passes; pass > 0; --pass) {
    for (std::size_t first = 0; first < n / 4; first += kTurn) {
      for (std::size_t at = first; at < n; at += n / 4) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kTurn; i += kLanes<float>)
          store_streaming(out + at + i, kRead<kPrefetchesStreams>(Whole<float>{at + i}, in));
      }
    }
    finish_streaming();
  }
  return 0;
}

template <bool Streaming, bool Prefetching = false>
double triad_probe(const StreamArguments& slab) {
  return write_passes<Streaming>(
      slab, [b = slab.in, c = slab.other, s = splat(slab.s)](std::size_t i) {
        const Whole<float> at{i};
        return kRead<Prefetching>(at, b) + (s * kRead<Prefetching>(at, c));
      });
}

inline double update_probe(const StreamArguments& slab) {
  return write_passes<false>(
      slab, [x = slab.out, s = splat(slab.s)](std::size_t i) { return load(x + i) + s; });
}

}  // namespace
}  // namespace rafter::cpu
