#pragma once

// All that differs between vector instruction sets. Each 16 bytes of a register, a lane, works on
// its own row of weights. So one source serves every width, a block's scales are unpacked for
// several rows at once, and no sum crosses a lane.

#include <utility>

#include "backends/cpu/quant/formats.h"

#if RAFTER_VECTOR_BYTES == 64
#define RAFTER_X86(name, ...) _mm512_##name(__VA_ARGS__)
#elif RAFTER_VECTOR_BYTES == 32
#define RAFTER_X86(name, ...) _mm256_##name(__VA_ARGS__)
#elif defined(__SSE2__)
#define RAFTER_X86(name, ...) _mm_##name(__VA_ARGS__)
#endif

namespace rafter::cpu {
namespace {

inline constexpr std::size_t kRows = kVectorBytes / 16;
using Rows = const std::uint8_t* [kRows];

using Bytes = Register<std::uint8_t>;
using Words = Register<std::int16_t>;
using Ints = Register<std::int32_t>;
using Longs = Register<long long>;
using Floats = Register<float>;
using Halves = NarrowBits;

template <class To>
To as(auto value) {
  return reinterpret_cast<To>(value);
}

// Shuffles each lane alike. Indices past those of a lane of `a` are of `b`.
template <std::size_t... Indices, class V>
V shuffle(V a, V b) {
  constexpr std::size_t kEach = sizeof...(Indices);
  static constexpr std::size_t kPattern[]{Indices...};
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return __builtin_shufflevector(a, b,
                                   ((I / kEach * kEach) + (kPattern[I % kEach] % kEach) +
                                    (kPattern[I % kEach] / kEach * kEach * kRows))...);
  }(std::make_index_sequence<kEach * kRows>());
}

// 16 bytes, in every lane.
template <class V = Bytes>
V broadcast(const void* from) {
#if RAFTER_VECTOR_BYTES == 64
  return as<V>(_mm512_maskz_broadcast_i32x4(kAllLanes, read<__m128i>(from)));
#elif RAFTER_VECTOR_BYTES == 32
  return as<V>(_mm256_broadcastsi128_si256(read<__m128i>(from)));
#else
  return read<V>(from);
#endif
}

// 16 bytes of each row.
inline Bytes load_lanes(const Rows& rows, std::size_t at) {
#if RAFTER_VECTOR_BYTES == 64
  __m512i all = _mm512_castsi128_si512(read<__m128i>(rows[0] + at));
  all = _mm512_inserti32x4(all, read<__m128i>(rows[1] + at), 1);
  all = _mm512_inserti32x4(all, read<__m128i>(rows[2] + at), 2);
  return as<Bytes>(_mm512_inserti32x4(all, read<__m128i>(rows[3] + at), 3));
#elif RAFTER_VECTOR_BYTES == 32
  return as<Bytes>(_mm256_set_m128i(read<__m128i>(rows[1] + at), read<__m128i>(rows[0] + at)));
#else
  return read<Bytes>(rows[0] + at);
#endif
}

// 32 bytes of each row.
struct Pair {
  Bytes first, second;
};

inline Pair load_pair(const Rows& rows, std::size_t at) {
#if RAFTER_VECTOR_BYTES == 64
  const auto two = [&](std::size_t row) {
    return _mm512_maskz_inserti64x4(0xff, _mm512_castsi256_si512(read<__m256i>(rows[row] + at)),
                                    read<__m256i>(rows[row + 1] + at), 1);
  };
  return {as<Bytes>(_mm512_maskz_shuffle_i64x2(0xff, two(0), two(2), 0x88)),
          as<Bytes>(_mm512_maskz_shuffle_i64x2(0xff, two(0), two(2), 0xdd))};
#else
  return {load_lanes(rows, at), load_lanes(rows, at + 16)};
#endif
}

// element(row, i) for four i in each row. Inserting into 16 bytes takes one instruction each.
template <class T, std::size_t First = 0, std::size_t Count = 4 * kRows>
auto gather(auto element) {
  if constexpr (Count * sizeof(T) > 16) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return __builtin_shufflevector(gather<T, First, Count / 2>(element),
                                     gather<T, First + (Count / 2), Count / 2>(element), I...);
    }(std::make_index_sequence<Count>());
  } else {
    Lanes<T, Count> piece{};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; ++i) piece[i] = element((First + i) / 4, i % 4);
    return piece;
  }
}

// Shifts pairs of bytes, to the left if `Bits` is positive. The caller masks what crosses over.
template <int Bits>
Bytes shift(Bytes bytes) {
  const auto words = as<Register<std::uint16_t>>(bytes);
  return as<Bytes>(Bits > 0 ? words << (Bits & 15) : words >> (-Bits & 15));
}

// The low nibbles of `low`, below the `Width` bits of `high` that start at `Bit`.
template <int Bit, int Width>
Bytes join(Bytes low, Bytes high) {
  constexpr std::uint8_t kField = (1 << Width) - 1;
#if RAFTER_VECTOR_BYTES == 64
  // One mask serves two fields, and the selection drops the other.
  constexpr std::uint8_t kFields = (kField * 0x11) << (Bit % 4);
  return as<Bytes>(_mm512_ternarylogic_epi32(as<Longs>(shift<4 - Bit>(high & kFields)),
                                             as<Longs>(low), _mm512_set1_epi8(15), 0xd8));
#else
  return (low & 15) | (shift<4 - Bit>(high) & std::uint8_t{kField << 4});
#endif
}

inline Bytes look_up(Bytes table, Bytes nibbles) {
#if RAFTER_VECTOR_BYTES >= 32
  return as<Bytes>(RAFTER_X86(shuffle_epi8, as<Longs>(table), as<Longs>(nibbles)));
#elif defined(__aarch64__)
  return as<Bytes>(vqtbl1q_u8(as<uint8x16_t>(table), as<uint8x16_t>(nibbles)));
#else
  Bytes found{};
#pragma GCC unroll 16
  for (std::uint8_t i = 0; i < 16; ++i) found |= as<Bytes>(nibbles == i) & table[i];
  return found;
#endif
}

inline Floats to_floats(Floats floats) { return floats; }
inline Floats to_floats(Ints ints) { return __builtin_convertvector(ints, Floats); }

inline Floats to_floats(Halves halves) {
#if RAFTER_VECTOR_BYTES >= 32 || defined(__aarch64__)
  return from_half(halves);
#else
  return decode_half<Floats>(__builtin_convertvector(halves, Ints));
#endif
}

// The two f16 in the `Index`th four bytes of each lane, twice over.
template <std::size_t Index>
Floats two_halves(Bytes bytes) {
  const auto ints = as<Ints>(bytes);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return to_floats(as<Halves>(__builtin_shufflevector(ints, ints, ((I / 2 * 4) + Index)...)));
  }(std::make_index_sequence<2 * kRows>());
}

// Sign-extends the even or the odd elements.
inline Words even(Bytes bytes) { return as<Words>(shift<8>(bytes)) >> 8; }
inline Words odd(Bytes bytes) { return as<Words>(bytes) >> 8; }

// sum + a b, with neighbouring products added together.
inline Ints add_products(Ints sum, Words a, Words b) {
#ifdef __AVX512VNNI__
  return as<Ints>(_mm512_dpwssd_epi32(as<Longs>(sum), as<Longs>(a), as<Longs>(b)));
#elif defined(RAFTER_X86)
  return sum + as<Ints>(RAFTER_X86(madd_epi16, as<Longs>(a), as<Longs>(b)));
#else
  const auto low = [](Words words) { return (as<Ints>(words) << 16) >> 16; };
  return sum + (low(a) * low(b)) + ((as<Ints>(a) >> 16) * (as<Ints>(b) >> 16));
#endif
}

#ifdef __AVX512VNNI__
inline constexpr bool kVnni = true;
using Products = Ints;
#else
inline constexpr bool kVnni = false;
using Products = Words;
#endif

// The same for unsigned weights and signed activations. Without VNNI, weights must be under 128.
inline Products add_products(Products sum, Bytes weights, Bytes x) {
#ifdef __AVX512VNNI__
  return as<Ints>(_mm512_dpbusd_epi32(as<Longs>(sum), as<Longs>(weights), as<Longs>(x)));
#elif RAFTER_VECTOR_BYTES >= 32
  return sum + as<Words>(RAFTER_X86(maddubs_epi16, as<Longs>(weights), as<Longs>(x)));
#else
  return sum + ((as<Words>(weights) & 255) * even(x)) + (odd(weights) * odd(x));
#endif
}

// In each lane, four partial sums of `a` and then four of `b`. They must fit in 16 bits.
inline Words fold(Products a, Products b) {
#ifdef __AVX512VNNI__
  return as<Words>(_mm512_packs_epi32(as<Longs>(a), as<Longs>(b)));
#else
  return as<Words>(shuffle<0, 2>(as<Longs>(a), as<Longs>(b))) +
         as<Words>(shuffle<1, 3>(as<Longs>(a), as<Longs>(b)));
#endif
}

// VNNI takes unsigned weights, so signed ones are raised by this much.
inline constexpr std::uint8_t kBias = kVnni ? 128 : 0;

// sum + weights x, for signed weights plus kBias.
inline Ints add_signed_products(Ints sum, Bytes weights, Bytes x) {
#ifdef __AVX512VNNI__
  return add_products(sum, weights, x);
#elif RAFTER_VECTOR_BYTES >= 32
  // The activations take the weights' signs. They are never -128, so no pair saturates.
  const auto magnitudes = as<Bytes>(RAFTER_X86(abs_epi8, as<Longs>(weights)));
#if RAFTER_VECTOR_BYTES == 64
  const auto signed_x = weights > 127 ? -x : x;
#else
  const auto signed_x = as<Bytes>(_mm256_sign_epi8(as<Longs>(x), as<Longs>(weights)));
#endif
  return add_products(sum, add_products(Words{}, magnitudes, signed_x), Words{} + 1);
#else
  return add_products(add_products(sum, even(weights), even(x)), odd(weights), odd(x));
#endif
}

}  // namespace
}  // namespace rafter::cpu
