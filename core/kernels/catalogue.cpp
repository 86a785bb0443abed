#include "core/kernels/catalogue.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/model/error.h"
#include "core/model/spelling.h"
#include "core/model/units.h"

namespace rafter {
namespace {

Scalar integer(std::uint64_t value) { return static_cast<std::int64_t>(value); }

std::uint64_t elements(std::uint64_t rows, std::uint64_t columns) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(rows, columns, &product)) {
    throw Error(Fault::usage,
                fmt::format("a {}x{} matrix overflows: the limit is 2^64 elements", rows, columns));
  }
  return product;
}

// For operations that touch each buffer once.
Problem with_compulsory_bytes(Problem problem) {
  problem.bytes = problem.footprint_bytes();
  return problem;
}

// (m, n, k, a, b, c), all row-major.
Problem gemm(const Shape& shape, DType type) {
  const auto m = shape[0];
  const auto n = shape[1];
  const auto k = shape[2];
  return with_compulsory_bytes({
      .scalars = {integer(m), integer(n), integer(k)},
      .buffers = {{type, elements(m, k), Fill::random},
                  {type, elements(k, n), Fill::random},
                  {type, elements(m, n), Fill::poison}},
      .flops = 2.0 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k),
      .tolerance = reduction_tolerance(type, k),
      .terms_per_output = k,
      .reference =
          [n, k](std::span<const Input> in, std::uint64_t index) {
            return sum_of_products({in[0], index / n * k, 1}, {in[1], index % n, n}, k);
          },
  });
}

// (n, x, y, result)
Problem dot(const Shape& shape, DType type) {
  const auto n = shape[0];
  return with_compulsory_bytes({
      .scalars = {integer(n)},
      .buffers = {{type, n, Fill::random}, {type, n, Fill::random}, {type, 1, Fill::poison}},
      .flops = 2.0 * static_cast<double>(n),
      .tolerance = reduction_tolerance(type, n),
      .terms_per_output = n,
      .reference = [n](std::span<const Input> in,
                       std::uint64_t) { return sum_of_products({in[0], 0, 1}, {in[1], 0, 1}, n); },
  });
}

// (n, s, b, c, a)
Problem triad(const Shape& shape, DType type) {
  constexpr double kScale = 0.75;  // Exact in every type.
  const auto n = shape[0];
  return with_compulsory_bytes({
      .scalars = {integer(n), kScale},
      .buffers = {{type, n, Fill::random}, {type, n, Fill::random}, {type, n, Fill::poison}},
      .flops = 2.0 * static_cast<double>(n),
      .tolerance = elementwise_tolerance(type),
      .reference =
          [](std::span<const Input> in, std::uint64_t index) {
            return Expected{in[0][index] + (static_cast<long double>(kScale) * in[1][index])};
          },
  });
}

constexpr std::array kCatalogue{
    Operation{"gemm", "C = A B", 3, std::nullopt, 1024, gemm},
    Operation{"dot", "sum of x y", 1, Pattern::read, 32 << 20, dot},
    Operation{"triad", "a = b + s c", 1, Pattern::triad, 32 << 20, triad},
};

}  // namespace

std::span<const Operation> catalogue() { return kCatalogue; }

std::vector<std::string> operation_names() {
  std::vector<std::string> names;
  for (const auto& operation : catalogue()) names.emplace_back(operation.name);
  return names;
}

const Operation& find_operation(std::string_view name) {
  require_known("kernel", name, operation_names());
  return *std::ranges::find(kCatalogue, name, &Operation::name);
}

Shape complete_shape(const Operation& operation, const Shape& size) {
  if (size.size() == operation.rank) return size;
  if (size.size() != 1) {
    throw Error(Fault::usage,
                fmt::format("{} takes {}, not {}", operation.name,
                            operation.rank == 1 ? "a number of elements" : "a side or MxNxK",
                            format_shape(size)));
  }
  Shape shape(operation.rank, size[0]);
  return shape;
}

std::string size_class(const Shape& shape) {
  std::string text;
  for (const auto extent : shape) {
    text += fmt::format("{}2^{}", text.empty() ? "" : "x", std::bit_width(extent) - 1);
  }
  return text;
}

}  // namespace rafter
