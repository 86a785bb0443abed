#include "core/kernels/catalogue.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/kernels/problems.h"
#include "core/model/error.h"
#include "core/model/spelling.h"
#include "core/model/units.h"

namespace rafter {
namespace {

template <const BlockFormat& Format>
constexpr Operation quantized(std::string_view name) {
  const auto problem = [](const Shape& shape, DType) {
    return problems::quantized_gemv(Format, shape);
  };
  return {name, 3, Pattern::read, 4096, problem, "m n k w x y", Family::quantized, &Format};
}

// The default sizes of the dense operations, but for gemm, are 256 MiB or more of f32.
constexpr std::array kCatalogue{
    Operation{"gemm", 3, std::nullopt, 1024, problems::gemm, "m n k a b c"},
    Operation{"gemv", 2, Pattern::read, 8192, problems::gemv, "rows columns a x y"},
    Operation{"dot", 1, Pattern::read, 32 << 20, problems::dot, "n x y result"},
    Operation{"vector_add", 1, Pattern::triad, 32 << 20, problems::vector_add, "n x y z"},
    Operation{"saxpy", 1, Pattern::update, 32 << 20, problems::saxpy, "n s x y"},
    Operation{"triad", 1, Pattern::triad, 32 << 20, problems::triad, "n s b c a"},
    Operation{"reduce_sum", 1, Pattern::read, 64 << 20, problems::reduce_sum, "n x result"},
    Operation{"softmax", 2, Pattern::copy, 8192, problems::softmax, "rows columns x y"},
    Operation{"rms_norm", 2, Pattern::copy, 8192, problems::rms_norm,
              "rows columns epsilon x gain y"},
    Operation{"layer_norm", 2, Pattern::copy, 8192, problems::layer_norm,
              "rows columns epsilon x gain bias y"},
    Operation{"transpose", 2, Pattern::copy, 8192, problems::transpose, "rows columns x y"},
    Operation{"stencil", 2, Pattern::copy, 8192, problems::stencil, "rows columns centre side x y"},
    Operation{"batched_gemm", 4, std::nullopt, 128, problems::batched_gemm, "batch m n k a b c",
              Family::batched},
    quantized<kQ4K>("q4k_gemv"),
    quantized<kQ5K>("q5k_gemv"),
    quantized<kQ6K>("q6k_gemv"),
    quantized<kQ8>("q8_gemv"),
    quantized<kNf4>("nf4_gemv"),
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
  if (operation.family == Family::quantized && size.size() < operation.rank)
    return {size.front(), 1, size.back()};
  if (size.size() != 1) {
    constexpr std::array kForms{"a number of elements", "a side or ROWSxCOLUMNS", "a side or MxNxK",
                                "a side or BATCHxMxNxK"};
    throw Error(Fault::usage, fmt::format("{} takes {}, not {}", operation.name,
                                          kForms.at(operation.rank - 1), format_shape(size)));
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
