#include "backends/cpu/quant/quant_set.h"

#include "backends/cpu/quant/gemv.h"
#include "backends/cpu/quant/peak.h"

namespace rafter::cpu {
namespace {

template <class Format>
constexpr QuantKernel kernel_of(const char* op) {
  return {op, Format::kWeights, Format::kBytes, quantized_gemv<Format>};
}

}  // namespace

constinit const QuantSet RAFTER_KERNEL_SET{
    RAFTER_ISA,
    RAFTER_OPTIONS,
    {kernel_of<Q4K>("q4k_gemv"), kernel_of<Q5K>("q5k_gemv"), kernel_of<Q6K>("q6k_gemv"),
     kernel_of<Q8>("q8_gemv"), kernel_of<Nf4>("nf4_gemv")},
    {dot_peak, dot_operations_per_round}};

}  // namespace rafter::cpu
