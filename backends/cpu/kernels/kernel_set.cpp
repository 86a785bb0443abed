#include "backends/cpu/kernels/kernel_set.h"

#include "backends/cpu/kernels/gemm.h"
#include "backends/cpu/kernels/level1.h"
#include "backends/cpu/kernels/probes.h"

namespace rafter::cpu {
namespace {

template <class T>
constexpr TypedKernels<T> kTyped{gemm<T>, dot<T>, triad<T>, peak<T>, kPeakOperationsPerRound<T>};

}  // namespace

constinit const KernelSet RAFTER_KERNEL_SET{
    RAFTER_ISA,     RAFTER_OPTIONS, kTyped<float>,
    kTyped<double>, kStreamProbes,  sizeof kStreamProbes / sizeof *kStreamProbes};

}  // namespace rafter::cpu
