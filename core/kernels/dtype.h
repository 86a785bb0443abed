#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/model/enum_names.h"

namespace rafter {

// tf32 is stored as f32, and multiplied with a 10-bit fraction.
enum class DType : std::uint8_t { f32, f64, tf32, f16, bf16 };
constexpr auto enum_names(DType) { return name_list("f32", "f64", "tf32", "f16", "bf16"); }

std::size_t bytes_of(DType type);

// The largest relative error of rounding one operand or result to the type.
double unit_roundoff(DType type);

// The same for a running sum, which the narrow types keep in f32.
double accumulator_roundoff(DType type);

// Rounds each value to the type and stores it. `bytes` holds as many elements as `values`.
void encode(DType type, std::span<const double> values, std::byte* bytes);
void decode(DType type, const std::byte* bytes, std::span<double> values);

// The position of the first NaN or infinity among `count` stored elements, or `count`.
std::size_t find_not_finite(DType type, const std::byte* bytes, std::size_t count);

}  // namespace rafter
