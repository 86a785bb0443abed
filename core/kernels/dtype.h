#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/model/enum_names.h"

namespace rafter {

// tf32 is stored as f32, and multiplied with a 10-bit fraction. fp8 is E4M3. No operation is asked
// for in the last two, which only hold results and users' data.
enum class DType : std::uint8_t { f32, f64, tf32, f16, bf16, fp8, i8, i32, u32 };
constexpr auto enum_names(DType) {
  return name_list("f32", "f64", "tf32", "f16", "bf16", "fp8", "i8", "i32", "u32");
}

constexpr bool is_integer(DType type) { return type >= DType::i8; }

std::size_t bytes_of(DType type);

// The largest relative error of rounding one operand or result to the type.
double unit_roundoff(DType type);

// Below this, rounding errors stop shrinking with the value.
double smallest_normal(DType type);

// As unit_roundoff(), for a running sum, which the narrow types keep in f32.
double accumulator_roundoff(DType type);

// Rounds each value to the type and stores it. `bytes` holds as many elements as `values`.
void encode(DType type, std::span<const double> values, std::byte* bytes);
void decode(DType type, const std::byte* bytes, std::span<double> values);

// The position of the first NaN or infinity among `count` stored elements, or `count`.
std::size_t find_not_finite(DType type, const std::byte* bytes, std::size_t count);

}  // namespace rafter
