#pragma once

// The i8 roof: the multiplications that the kernels use, and the additions that must follow them.

#include <type_traits>

#include "backends/cpu/quant/gemv.h"

namespace rafter::cpu {
namespace {

// Sums of 16 bits hold this many steps.
inline constexpr int kDotSteps = 8192;
inline constexpr int kDotChains = kVectorBytes == 0 ? 8 : kRegisters * 3 / 4;

#if RAFTER_VECTOR_BYTES >= 32
using Factors = Bytes;
using DotChain = Products;
inline DotChain dot_step(DotChain sum, Factors a, Factors b) { return add_products(sum, a, b); }
#else
// With no instruction for bytes, the kernels widen them first.
using Factors = Register<std::conditional_t<kVectorBytes == 0, std::int32_t, std::int16_t>>;
using DotChain = Factors;
inline DotChain dot_step(DotChain sum, Factors a, Factors b) { return sum + (a * b); }
#endif

#if RAFTER_VECTOR_BYTES == 0
// The same as for a vector, in an integer's register.
inline std::int32_t opaque(std::int32_t value) {
  asm volatile("" : "+r"(value));
  return value;
}
#endif

inline constexpr std::size_t kDotProducts =
    kVectorBytes == 0 ? 1 : kVectorBytes / (kVectorBytes >= 32 ? 1 : 2);
inline double dot_operations_per_round() { return 2.0 * kDotSteps * kDotChains * kDotProducts; }

// Every product is 1, so the sums count the multiplications that ran.
inline double dot_peak(std::uint64_t rounds) {
  Factors a = Factors{} + 1;
  const Factors b = opaque(a);
  double operations = 0;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    DotChain chains[kDotChains]{};
    for (int i = 0; i < kDotSteps; ++i) {
#pragma GCC unroll 32
      for (DotChain& chain : chains) chain = opaque(dot_step(chain, a = opaque(a), b));
    }
    int products = 0;
#pragma GCC unroll 32
    for (const DotChain chain : chains) {
#if RAFTER_VECTOR_BYTES == 0
      products += chain;
#else
      for (std::size_t i = 0; i < sizeof chain / sizeof chain[0]; ++i) products += chain[i];
#endif
    }
    operations += 2.0 * products;
  }
  return operations;
}

}  // namespace
}  // namespace rafter::cpu
