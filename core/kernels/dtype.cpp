#include "core/kernels/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace rafter {
namespace {

// The upper half of an f32, rounded to nearest even.
struct BFloat16 {
  std::uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(double value) {
    const auto wide = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    bits = static_cast<std::uint16_t>((wide + 0x7fffU + ((wide >> 16) & 1U)) >> 16);
  }
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

// Four bits of exponent and three of fraction. It has no infinity, and saturates.
struct Float8 {
  std::uint8_t bits = 0;

  Float8() = default;
  explicit Float8(double value) {
    const double size = std::min(std::abs(value), 448.0);
    const int exponent = std::max(std::ilogb(size), -6);
    const int code =
        std::isnan(value)
            ? 0x7f
            : (8 * (exponent + 6)) + static_cast<int>(std::rint(std::ldexp(size, 3 - exponent)));
    bits = static_cast<std::uint8_t>(code | (std::signbit(value) ? 0x80 : 0));
  }
  explicit operator double() const {
    const int code = bits & 0x7f;
    const double size =
        code < 8 ? std::ldexp(code, -9) : std::ldexp(8 + (code % 8), (code / 8) - 10);
    return code == 0x7f ? std::nan("") : std::copysign(size, 0x7f - bits);
  }
};

#ifdef __aarch64__
// Before version 13, GCC has only this form there, which cannot be passed by itself.
struct Float16 {
  __fp16 value = 0;

  Float16() = default;
  explicit Float16(double wide) : value(static_cast<__fp16>(wide)) {}
  explicit operator double() const { return value; }
};
#else
__extension__ using Float16 = _Float16;
#endif

// Calls `action` with a value of the type's storage.
auto with_storage(DType type, auto action) {
  if (type == DType::f64) return action(double{});
  if (type == DType::f16) return action(Float16{});
  if (type == DType::bf16) return action(BFloat16{});
  if (type == DType::fp8) return action(Float8{});
  if (type == DType::i8) return action(std::int8_t{});
  if (type == DType::i32) return action(std::int32_t{});
  if (type == DType::u32) return action(std::uint32_t{});
  return action(float{});
}

// NaN and infinity have every exponent bit set.
template <class Word>
std::size_t find_exponent(const std::byte* bytes, std::size_t count, Word exponent) {
  const auto matches = [&](std::size_t i) {
    Word word;
    std::memcpy(&word, bytes + (i * sizeof word), sizeof word);
    return (word & exponent) == exponent;
  };
  // Whole blocks are tested without a branch, which lets the compiler vectorise them.
  constexpr std::size_t kBlock = 256;
  std::size_t at = 0;
  for (; at + kBlock <= count; at += kBlock) {
    Word found = 0;
    for (std::size_t i = 0; i < kBlock; ++i) found |= static_cast<Word>(matches(at + i));
    if (found != 0) break;
  }
  while (at < count && !matches(at)) ++at;
  return at;
}

}  // namespace

std::size_t bytes_of(DType type) {
  return with_storage(type, [](auto stored) { return sizeof stored; });
}

double unit_roundoff(DType type) {
  // Tensor cores may truncate f32 to tf32 instead of rounding it, which costs a bit.
  constexpr std::array kPrecisionBits{24, 53, 10, 11, 8, 4};
  return is_integer(type) ? 0 : std::ldexp(1.0, -kPrecisionBits[static_cast<std::size_t>(type)]);
}

double smallest_normal(DType type) {
  constexpr std::array kExponents{-126, -1022, -126, -14, -126, -6};
  return is_integer(type) ? 1 : std::ldexp(1.0, kExponents[static_cast<std::size_t>(type)]);
}

double accumulator_roundoff(DType type) {
  return unit_roundoff(type == DType::f64 || is_integer(type) ? type : DType::f32);
}

void encode(DType type, std::span<const double> values, std::byte* bytes) {
  with_storage(type, [&]<class Stored>(Stored) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto stored = static_cast<Stored>(values[i]);
      std::memcpy(bytes + (i * sizeof stored), &stored, sizeof stored);
    }
  });
}

void decode(DType type, const std::byte* bytes, std::span<double> values) {
  with_storage(type, [&]<class Stored>(Stored stored) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(static_cast<void*>(&stored), bytes + (i * sizeof stored), sizeof stored);
      values[i] = static_cast<double>(stored);
    }
  });
}

std::size_t find_not_finite(DType type, const std::byte* bytes, std::size_t count) {
  if (is_integer(type)) return count;
  if (type == DType::fp8) return find_exponent<std::uint8_t>(bytes, count, 0x7f);
  if (type == DType::f64) return find_exponent<std::uint64_t>(bytes, count, 0x7ffULL << 52);
  if (type == DType::f16) return find_exponent<std::uint16_t>(bytes, count, 0x1f << 10);
  if (type == DType::bf16) return find_exponent<std::uint16_t>(bytes, count, 0xff << 7);
  return find_exponent<std::uint32_t>(bytes, count, 0xffU << 23);
}

}  // namespace rafter
