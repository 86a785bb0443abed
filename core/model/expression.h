#pragma once

#include <map>
#include <string>
#include <string_view>

namespace rafter {

using NamedValues = std::map<std::string, double, std::less<>>;

// Arithmetic such as "2*n^3" or "ceil(n/256)": + - * / ^, brackets, ceil, floor, sqrt and log2, and
// numbers that may end with K, M, G or T as sizes do. Throws a usage Error that names the mistake.
double evaluate(std::string_view text, const NamedValues& variables);

}  // namespace rafter
