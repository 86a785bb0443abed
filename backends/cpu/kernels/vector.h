#pragma once

// All that differs between instruction sets. The kernels are compiled once for each, with
// RAFTER_VECTOR_BYTES set to its register width, or to 0 for scalar code.
//
// The kernels stay in an unnamed namespace and call no inline function of a library. The linker
// keeps one copy of such a function, which could be the one compiled for AVX-512.

#include <immintrin.h>

#include <cstddef>

namespace rafter::cpu {
namespace {

inline constexpr std::size_t kVectorBytes = RAFTER_VECTOR_BYTES;
inline constexpr int kRegisters = kVectorBytes == 64 ? 32 : 16;
inline constexpr bool kFused = kVectorBytes >= 32;
inline constexpr std::size_t kLineBytes = 64;

template <class T>
struct VectorOf {
#if RAFTER_VECTOR_BYTES == 0
  using Type = T;
#else
  using Type [[gnu::vector_size(kVectorBytes)]] = T;
#endif
};
template <class T>
using Vector = typename VectorOf<T>::Type;

template <class T>
inline constexpr std::size_t kLanes = kVectorBytes == 0 ? 1 : kVectorBytes / sizeof(T);

template <class T>
Vector<T> splat(T value) {
  return value - Vector<T>{};
}

template <class T>
Vector<T> load(const T* from) {
  Vector<T> value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(T* to, Vector<T> value) {
  __builtin_memcpy(to, &value, sizeof value);
}

// The first `count` lanes, which can be all or none. The other lanes' memory is not touched, and
// they load as zeros.
#if RAFTER_VECTOR_BYTES == 64
template <class T>
__mmask16 first_lanes(std::size_t count) {
  return static_cast<__mmask16>((1U << (count * sizeof(T) / 4)) - 1);
}
#elif RAFTER_VECTOR_BYTES == 32
template <class T>
__m256i first_lanes(std::size_t count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count * sizeof(T) / 4)),
                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
#endif

template <class T>
Vector<T> load_first(const T* from, std::size_t count) {
#if RAFTER_VECTOR_BYTES == 64
  return reinterpret_cast<Vector<T>>(_mm512_maskz_loadu_ps(first_lanes<T>(count), from));
#elif RAFTER_VECTOR_BYTES == 32
  return reinterpret_cast<Vector<T>>(
      _mm256_maskload_ps(reinterpret_cast<const float*>(from), first_lanes<T>(count)));
#else
  T lanes[kLanes<T>];
  for (std::size_t i = 0; i < kLanes<T>; ++i) lanes[i] = i < count ? from[i] : 0;
  return load(lanes);
#endif
}

template <class T>
void store_first(T* to, Vector<T> value, std::size_t count) {
#if RAFTER_VECTOR_BYTES == 64
  _mm512_mask_storeu_ps(to, first_lanes<T>(count), reinterpret_cast<__m512>(value));
#else
  // AVX2's masked store takes dozens of cycles on AMD's cores.
  if (count == kLanes<T>) return store(to, value);
  T lanes[kLanes<T>];
  store(lanes, value);
  for (std::size_t i = 0; i < kLanes<T>; ++i) {
    if (i < count) to[i] = lanes[i];
  }
#endif
}

// Bypasses the caches, and needs an aligned address. End a series with finish_streaming().
template <class T>
void store_streaming(T* to, Vector<T> value) {
#if RAFTER_VECTOR_BYTES == 64
  _mm512_stream_ps(reinterpret_cast<float*>(to), reinterpret_cast<__m512>(value));
#elif RAFTER_VECTOR_BYTES == 32
  _mm256_stream_ps(reinterpret_cast<float*>(to), reinterpret_cast<__m256>(value));
#elif RAFTER_VECTOR_BYTES == 16
  _mm_stream_ps(reinterpret_cast<float*>(to), reinterpret_cast<__m128>(value));
#else
  store(to, value);
#endif
}

inline void finish_streaming() { _mm_sfence(); }

template <class T>
T sum_lanes(Vector<T> value) {
#if RAFTER_VECTOR_BYTES == 0
  return value;
#else
  T lanes[kLanes<T>];
  store(lanes, value);
#pragma GCC unroll 4
  for (std::size_t half = kLanes<T> / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) lanes[i] += lanes[i + half];
  }
  return lanes[0];
#endif
}

// The same value, which the compiler must compute and can assume nothing about.
template <class V>
V opaque(V value) {
  asm volatile("" : "+v"(value));
  return value;
}

// Keeps the compiler from merging or reordering the memory accesses on either side.
inline void compiler_fence() { asm volatile("" ::: "memory"); }

constexpr std::size_t least(std::size_t a, std::size_t b) { return a < b ? a : b; }
constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

}  // namespace
}  // namespace rafter::cpu
