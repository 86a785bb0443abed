#include "backends/cpu/kernels/kernel_set.h"

#include "backends/cpu/kernels/gemm.h"
#include "backends/cpu/kernels/level1.h"
#include "backends/cpu/kernels/probes.h"
#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/kernels/transpose.h"

namespace rafter::cpu {
namespace {

template <class T>
constexpr TypedKernels<T> typed_kernels() {
  if constexpr (kNarrow<T> && !kHasNarrow) {
    return {};
  } else {
    return {gemm<T>,
            {gemv<T>, dot<T>, vector_add<T>, saxpy<T>, triad<T>, reduce_sum<T>, softmax<T>,
             rms_norm<T>, layer_norm<T>, transpose<T>, stencil<T>},
            store_one<T>};
  }
}

}  // namespace

constinit const KernelSet RAFTER_KERNEL_SET{
    RAFTER_ISA,
    RAFTER_OPTIONS,
    typed_kernels<float>(),
    typed_kernels<double>(),
    typed_kernels<Half>(),
    typed_kernels<BFloat>(),
    {peak<float>, peak_operations_per_round<float>},
    {peak<double>, peak_operations_per_round<double>},
    {read_probe<1>, read_probe<4>, copy_probe<false>, triad_probe<false>, update_probe,
     kHasStreaming ? copy_probe<true> : nullptr, kHasStreaming ? triad_probe<true> : nullptr,
     kHasStreaming ? four_copies_probe : nullptr,
     kPrefetchesStreams ? read_probe<4, true> : nullptr,
     kPrefetchesStreams ? copy_probe<true, true> : nullptr,
     kPrefetchesStreams ? triad_probe<true, true> : nullptr}};

}  // namespace rafter::cpu
