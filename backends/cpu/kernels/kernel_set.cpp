#include "backends/cpu/kernels/kernel_set.h"

#include <type_traits>

#include "backends/cpu/kernels/gemm.h"
#include "backends/cpu/kernels/level1.h"
#include "backends/cpu/kernels/probes.h"
#include "backends/cpu/kernels/rows.h"
#include "backends/cpu/kernels/transpose.h"

namespace rafter::cpu {
namespace {

template <class T>
constexpr PartKernel<T> kOthers[]{
    {"gemv", Split::rows, gemv<T>},
    {"dot", Split::sum, dot<T>},
    {"vector_add", Split::elements, vector_add<T>},
    {"saxpy", Split::elements, saxpy<T>},
    {"triad", Split::elements, triad<T>},
    {"reduce_sum", Split::sum, reduce_sum<T>},
    {"softmax", Split::rows, softmax<T>},
    {"rms_norm", Split::rows, rms_norm<T>},
    {"layer_norm", Split::rows, layer_norm<T>},
    {"transpose", Split::rows, transpose<T>},
    {"stencil", Split::rows, stencil<T>},
};

template <class T>
constexpr TypedKernels<T> kTyped{gemm<T>, kOthers<T>, std::extent_v<decltype(kOthers<T>)>, peak<T>,
                                 kPeakOperationsPerRound<T>};

}  // namespace

constinit const KernelSet RAFTER_KERNEL_SET{RAFTER_ISA,    RAFTER_OPTIONS,
                                            kTyped<float>, kTyped<double>,
                                            kStreamProbes, std::extent_v<decltype(kStreamProbes)>};

}  // namespace rafter::cpu
