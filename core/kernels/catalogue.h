#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/kernels/operation.h"

namespace rafter {

std::span<const Operation> catalogue();
std::vector<std::string> operation_names();

// Throws a usage Error with the nearest name.
const Operation& find_operation(std::string_view name);

// The operation's full shape: one extent stands for all, but a quantized batch is 1 unless it is
// given. Throws a usage Error if it does not fit.
Shape complete_shape(const Operation& operation, const Shape& size);

// The power-of-two bucket of each extent: "2^10x2^9".
std::string size_class(const Shape& shape);

}  // namespace rafter
