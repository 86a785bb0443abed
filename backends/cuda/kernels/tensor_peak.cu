// Compute probes of the tensor cores. Every operand is 1, so each accumulator counts the products
// that reached it, and the total shows the work that really ran.

#include "backends/cuda/kernels/device.cuh"
#include "backends/cuda/kernels/warpgroup.cuh"

namespace {

// `step` is one instruction of a warp, on a thread's `Sums` accumulators.
template <class Sum, int Sums>
__device__ void mma_peak(const PeakArguments& probe, auto step) {
  const ClockMeter clock;
  // Each chain starts elsewhere, or the compiler would run only one.
  double gained = 0;
  Sum sums[kMmaChains][Sums];
  for (Index round = 0; round < probe.rounds; ++round) {
    const Sum start = static_cast<Sum>(round % 2);
#pragma unroll
    for (int chain = 0; chain < kMmaChains; ++chain) {
      for (Sum& sum : sums[chain]) sum = start + chain;
    }
#pragma unroll 16
    for (int i = 0; i < kMmaSteps; ++i) {
#pragma unroll
      for (auto& chain : sums) step(chain);
    }
    Sum reached = 0;
#pragma unroll
    for (int chain = 0; chain < kMmaChains; ++chain) {
      for (const Sum sum : sums[chain]) reached += sum - (start + chain);
    }
    gained += reached;
  }
  finish_probe(probe, gained, clock);
}

}  // namespace

// The operand %N that follows the accumulators stands for every register of A and B.
#define RAFTER_MMA(name, Sum, Sums, operand, instruction, ...)                   \
  extern "C" __global__ void name(PeakArguments probe) {                         \
    mma_peak<Sum, Sums>(probe, [bits = probe.one_bits](auto& d) {                \
      asm volatile("mma.sync.aligned." instruction ";" : __VA_ARGS__ : operand); \
    });                                                                          \
  }
#define RAFTER_TWO(kind) kind(d[0]), kind(d[1])
#define RAFTER_FOUR(kind) RAFTER_TWO(kind), kind(d[2]), kind(d[3])
#define RAFTER_WORD "r"(static_cast<unsigned>(bits))
#define RAFTER_DOUBLE "d"(__longlong_as_double(static_cast<long long>(bits)))
#define RAFTER_FULL " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3}"

RAFTER_MMA(mma_f16_k8, float, 4, RAFTER_WORD,
           "m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3}",
           RAFTER_FOUR("+f"))
RAFTER_MMA(mma_i8_k16, int, 2, RAFTER_WORD,
           "m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%2}, {%0,%1}", RAFTER_TWO("+r"))
#if __CUDA_ARCH__ >= 800
RAFTER_MMA(mma_f16, float, 4, RAFTER_WORD, "m16n8k16.row.col.f32.f16.f16.f32" RAFTER_FULL,
           RAFTER_FOUR("+f"))
RAFTER_MMA(mma_bf16, float, 4, RAFTER_WORD, "m16n8k16.row.col.f32.bf16.bf16.f32" RAFTER_FULL,
           RAFTER_FOUR("+f"))
RAFTER_MMA(mma_tf32, float, 4, RAFTER_WORD, "m16n8k8.row.col.f32.tf32.tf32.f32" RAFTER_FULL,
           RAFTER_FOUR("+f"))
RAFTER_MMA(mma_i8, int, 4, RAFTER_WORD, "m16n8k32.row.col.s32.s8.s8.s32" RAFTER_FULL,
           RAFTER_FOUR("+r"))
RAFTER_MMA(mma_f64_k4, double, 2, RAFTER_DOUBLE,
           "m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1}", RAFTER_TWO("+d"))
#endif
#if __CUDA_ARCH__ >= 890 && (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__) >= 1204
RAFTER_MMA(mma_fp8, float, 4, RAFTER_WORD, "m16n8k32.row.col.f32.e4m3.e4m3.f32" RAFTER_FULL,
           RAFTER_FOUR("+f"))
#endif
#if __CUDA_ARCH__ >= 900
RAFTER_MMA(mma_f64, double, 4, RAFTER_DOUBLE, "m16n8k8.row.col.f64.f64.f64.f64" RAFTER_FULL,
           RAFTER_FOUR("+d"))
#endif

// Hopper reaches its full rate only with instructions of a whole warpgroup.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
namespace {

constexpr int kWgmmaSums = kWgmmaColumns / 2;

// `step` is one instruction, with both operands in shared memory.
template <class Sum>
__device__ void wgmma_peak(const PeakArguments& probe, auto step) {
  const ClockMeter clock;
  const auto one = static_cast<unsigned>(probe.one_bits);
  // B has 32 bytes for each column, as 8 x 16-byte core matrices, unswizzled. A is its first half.
  alignas(128) __shared__ unsigned b[kWgmmaColumns * 8];
  for (unsigned i = threadIdx.x; i < kWgmmaColumns * 8; i += blockDim.x) b[i] = one;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  const Index descriptor =
      (__cvta_generic_to_shared(b) >> 4) | (Index{128 >> 4} << 16) | (Index{256 >> 4} << 32);

  double gained = 0;
  for (Index round = 0; round < probe.rounds; ++round) {
    Sum sums[kWgmmaSums]{};
    begin_products(sums);
#pragma unroll
    for (int i = 0; i < kWgmmaSteps; ++i) step(sums, descriptor);
    end_products();
    await_products<0>();
    pin(sums);
    Sum reached = 0;
#pragma unroll
    for (const Sum sum : sums) reached += sum;
    gained += reached;
  }
  finish_probe(probe, gained, clock);
}

}  // namespace

#define RAFTER_WGMMA(name, Sum, kind, shape_and_types, scales)                                 \
  extern "C" __global__ void __launch_bounds__(kBlockThreads, 2) name(PeakArguments probe) {   \
    wgmma_peak<Sum>(probe, [](auto& d, Index b) {                                              \
      asm volatile("wgmma.mma_async.sync.aligned.m64n128" shape_and_types " {" RAFTER_NAMES_64 \
                   "}, %64, %64, 1" scales ";"                                                 \
                   : RAFTER_SUMS_64(kind)                                                      \
                   : "l"(b));                                                                  \
    });                                                                                        \
  }

RAFTER_WGMMA(wgmma_tf32, float, "+f", "k8.f32.tf32.tf32", ", 1, 1")
RAFTER_WGMMA(wgmma_f16, float, "+f", "k16.f32.f16.f16", ", 1, 1, 0, 0")
RAFTER_WGMMA(wgmma_bf16, float, "+f", "k16.f32.bf16.bf16", ", 1, 1, 0, 0")
RAFTER_WGMMA(wgmma_fp8, float, "+f", "k32.f32.e4m3.e4m3", ", 1, 1")
RAFTER_WGMMA(wgmma_i8, int, "+r", "k32.s32.s8.s8", "")
#endif
