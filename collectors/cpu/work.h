#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "core/model/enum_names.h"

namespace rafter::sampling {

enum class Precision : std::uint8_t { f64, f32, f16, bf16, f80 };
constexpr auto enum_names(Precision) { return name_list("f64", "f32", "f16", "bf16", "f80"); }

// 0 stands for scalar instructions.
inline constexpr std::array<std::uint32_t, 4> kVectorBits{0, 128, 256, 512};

// What some instructions do. Bytes are those that they ask for, wherever the data is.
struct Work {
  double instructions = 0, bytes = 0;
  // The same FLOPs, divided in two ways.
  std::array<double, enum_names(Precision{}).size()> by_precision{};
  std::array<double, kVectorBits.size()> by_width{};

  [[nodiscard]] double flops() const { return std::reduce(by_width.begin(), by_width.end()); }

  void add(const Work& other, double times = 1) {
    instructions += times * other.instructions;
    bytes += times * other.bytes;
    for (std::size_t i = 0; i < by_precision.size(); ++i)
      by_precision[i] += times * other.by_precision[i];
    for (std::size_t i = 0; i < by_width.size(); ++i) by_width[i] += times * other.by_width[i];
  }
};

// The work that was done in a straight run of code.
struct Passage {
  std::uint64_t address = 0, length = 0;
  Work work;
};

}  // namespace rafter::sampling
