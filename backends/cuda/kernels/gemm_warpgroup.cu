// The top rung, for Hopper. One thread has the copy engine fill a ring of stages, and two
// warpgroups multiply them straight from shared memory. Blocks stay for job after job, so one's
// slices arrive while the last one's results are stored.
//
// An instruction is 64 sums narrow and up to 256 wide, and a block's two are side by side. The
// narrow operand is A, but for tf32: only from registers can its instruction take a matrix whose
// rows are not along the depth, so there the narrow one is B, and the sums are C transposed.

#include "backends/cuda/kernels/gemm.cuh"
#include "backends/cuda/kernels/warpgroup.cuh"

// The driver's description of a matrix and its boxes, for the copy engine.
struct alignas(128) TensorMap {
  Index opaque[16];
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
namespace {

constexpr int kMultipliers = 256;  // Threads.

// A barrier in shared memory. A phase ends when its arrivals, and any bytes it expects, have come.
class Barrier {
 public:
  __device__ void start(unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals));
  }
  __device__ void arrive_expecting(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }
  __device__ void await(unsigned parity) {
    // NOLINTNEXTLINE(bugprone-infinite-loop): the instruction sets it.
    for (unsigned done = 0; done == 0;) {
      asm volatile(
          "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, "
          "p;}"
          : "=r"(done)
          : "r"(address()), "r"(parity)
          : "memory");
    }
  }
  [[nodiscard]] __device__ unsigned address() const { return shared_address(&state_); }

 private:
  Index state_;
};

// Copies a box, with zeros beyond the matrix.
__device__ void copy_box(unsigned to, const TensorMap& map, int row, int column,
                         const Barrier& full) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
      "%3}], [%4];" ::"r"(to),
      "l"(&map), "r"(column), "r"(row), "r"(full.address())
      : "memory");
}

// An operand in swizzled boxes, which are `box_bytes` apart where the instruction spans several.
__device__ Index describe(unsigned address, unsigned box_bytes = 16) {
  return ((address & 0x3ffff) >> 4) | (Index{box_bytes >> 4} << 16) |
         (Index{kSwizzleBytes >> 4} << 32) | (Index{1} << 62);
}

#define RAFTER_PRODUCT(wide, sums, types) \
  "wgmma.mma_async.sync.aligned.m64n" #wide types " {" RAFTER_NAMES_##sums "}, "
#define RAFTER_PRODUCTS(wide, sums, descriptors, registers)                                     \
  __device__ void multiply(F16, float(&d)[sums], Index a, Index b) {                            \
    asm volatile(RAFTER_PRODUCT(wide, sums, "k16.f32.f16.f16") descriptors ", 1, 1, 1, 0, 1;"   \
                 : RAFTER_SUMS_##sums("+f")                                                     \
                 : "l"(a), "l"(b));                                                             \
  }                                                                                             \
  __device__ void multiply(Bf16, float(&d)[sums], Index a, Index b) {                           \
    asm volatile(RAFTER_PRODUCT(wide, sums, "k16.f32.bf16.bf16") descriptors ", 1, 1, 1, 0, 1;" \
                 : RAFTER_SUMS_##sums("+f")                                                     \
                 : "l"(a), "l"(b));                                                             \
  }                                                                                             \
  __device__ void multiply(float(&d)[sums], const unsigned(&a)[4], Index b) {                   \
    asm volatile(RAFTER_PRODUCT(wide, sums, "k8.f32.tf32.tf32") registers ", 1, 1, 1;"          \
                 : RAFTER_SUMS_##sums("+f")                                                     \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));                         \
  }
RAFTER_PRODUCTS(64, 32, "%32, %33", "{%32,%33,%34,%35}, %36")
RAFTER_PRODUCTS(128, 64, "%64, %65", "{%64,%65,%66,%67}, %68")
RAFTER_PRODUCTS(192, 96, "%96, %97", "{%96,%97,%98,%99}, %100")
RAFTER_PRODUCTS(256, 128, "%128, %129", "{%128,%129,%130,%131}, %132")

// One thread's place in the ring of stages. A stage is A's boxes, then B's.
template <class T, Tiling Shape>
class Ring {
 public:
  static constexpr int kStageBytes = (Shape.rows + Shape.columns) * kBoxBytes;
  static constexpr int kStages = kRingBytes / kStageBytes;
  static constexpr int kOffsetOfB = Shape.rows * kBoxBytes;

  __device__ Ring() {
    extern __shared__ Bits dynamic_shared[];
    __shared__ Barrier barriers[2][kStages];
    first_ = (shared_address(dynamic_shared) + kSwizzleBytes - 1) / kSwizzleBytes * kSwizzleBytes;
    full_ = barriers[0];
    empty_ = barriers[1];
    if (threadIdx.x < kStages) {
      full_[threadIdx.x].start(1);
      empty_[threadIdx.x].start(kMultipliers / 32);
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncthreads();
  }

  __device__ void fill(const TensorMap& a, const TensorMap& b, const Job& job, int depth) {
    // A barrier that has just started counts the phase before as over.
    empty_[stage_].await(parity_ ^ 1);
    Barrier& full = full_[stage_];
    full.arrive_expecting(kStageBytes);
#pragma unroll
    for (int i = 0; i < Shape.rows; i += kBoxRows)
      copy_box(address() + (i * kBoxBytes), a, job.top + i, depth, full);
#pragma unroll
    for (int j = 0; j < Shape.columns; j += Shape.depth)
      copy_box(address() + kOffsetOfB + (j * kBoxBytes), b, depth, job.left + j, full);
    advance();
  }

  // Waits for the next stage, and gives its address.
  __device__ unsigned take() {
    full_[stage_].await(parity_);
    const unsigned taken = address();
    advance();
    return taken;
  }

  // A warp is done with the stage that it took `ago` stages back.
  __device__ void release(int ago) {
    if (threadIdx.x % 32 == 0)
      empty_[stage_ >= ago ? stage_ - ago : stage_ + kStages - ago].arrive();
  }

 private:
  [[nodiscard]] __device__ unsigned address() const { return first_ + (stage_ * kStageBytes); }

  __device__ void advance() {
    if (++stage_ < kStages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

  unsigned first_;
  Barrier *full_, *empty_;
  int stage_ = 0;
  unsigned parity_ = 0;
};

// A stage is released once the products of the next are under way.
template <class T, Tiling Shape>
__device__ void accumulate(Ring<T, Shape>& ring, int slices, float (&sums)[Shape.columns / 2]) {
  const unsigned own_rows = threadIdx.x / 128 * kBoxRows * kBoxBytes;
#pragma unroll 1
  for (int slice = 0; slice < slices; ++slice) {
    const unsigned stage = ring.take();
    begin_products(sums);
#pragma unroll
    for (int depth = 0; depth < Shape.depth; depth += 16) {
      multiply(T(), sums, describe(stage + own_rows + (depth * sizeof(T))),
               describe(stage + ring.kOffsetOfB + (depth * kBoxBytes), Shape.depth * kBoxBytes));
    }
    end_products();
    await_products<1>();
    if (slice > 0) ring.release(2);
  }
  await_products<0>();
  pin(sums);
  ring.release(1);
}

// The fragment's two rows, eight apart, stand for two neighbouring columns of B and of C.
__device__ int transposed_column() { return (threadIdx.x / 32 * 16) + (threadIdx.x % 32 / 4 * 2); }

// The registers cannot be loaded again until their products end. The other warpgroup fills the gap.
template <Tiling Shape>
__device__ void accumulate(Ring<float, Shape>& ring, int slices, float (&sums)[Shape.rows / 2]) {
  constexpr int kDepth = Shape.depth;
  const unsigned column = transposed_column();
#pragma unroll 1
  for (int slice = 0; slice < slices; ++slice) {
    const unsigned stage = ring.take();
    unsigned fragments[kDepth / 8][4];
#pragma unroll
    for (int i = 0; i < kDepth / 4; ++i) {
      const unsigned row = (4 * i) + (threadIdx.x % 4);
      const unsigned at = (((column / kDepth * kDepth) + row) * kBoxBytes) +
                          ((column % kDepth * sizeof(float)) ^ (row % 8 * kPackBytes));
      unsigned* pair = &fragments[i / 2][i % 2 * 2];
      asm volatile("ld.shared.v2.b32 {%0,%1}, [%2];"
                   : "=r"(pair[0]), "=r"(pair[1])
                   : "r"(stage + ring.kOffsetOfB + at));
    }
    begin_products(sums);
#pragma unroll
    for (int i = 0; i < kDepth / 8; ++i)
      multiply(sums, fragments[i], describe(stage + (i * 8 * sizeof(float))));
    end_products();
    await_products<0>();
    ring.release(1);
  }
  pin(sums);
}

template <int Count>
__device__ void store_transposed(const GemmArguments& g, const Job& job,
                                 const float (&sums)[Count]) {
  store_runs<2>(g, [&](auto store) {
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) {
      const float* own = &sums[(i / 2 * 4) + (i % 2)];
      store(job.top + (i / 2 * 8) + (threadIdx.x % 4 * 2) + (i % 2), job.left + transposed_column(),
            Pack<float, 2>{own[0], own[2]});
    }
  });
}

template <class T, Tiling Shape>
__device__ void gemm(const GemmArguments& g, const TensorMap& a, const TensorMap& b) {
  if (threadIdx.x == kMultipliers)
    asm volatile("prefetch.tensormap [%0]; prefetch.tensormap [%1];" ::"l"(&a), "l"(&b));
  Ring<T, Shape> ring;
  const auto each_job = [&](auto action) {
    for (unsigned index = blockIdx.x; index < g.jobs; index += gridDim.x)
      action(find_job(g, index, Shape.rows, Shape.columns, Shape.depth));
  };
  // The warpgroup that copies gives most of its registers to the two that multiply.
  if (threadIdx.x >= kMultipliers) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x != kMultipliers) return;
    each_job([&](const Job& job) {
#pragma unroll 1
      for (int i = 0; i < job.slices; ++i)
        ring.fill(a, b, job, (job.first_slice + i) * Shape.depth);
    });
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    each_job([&](const Job& job) {
      float sums[Shape.rows * Shape.columns / kMultipliers]{};
      accumulate(ring, job.slices, sums);
      if (!gather_parts<kMultipliers>(g, job, sums)) return;
      if constexpr (sizeof(T) == 4) {
        store_transposed(g, job, sums);
      } else {
        store_fragments<T, 1, Shape.columns / 8>(g, job.top + (threadIdx.x / 32 * Shape.warp_rows),
                                                 job.left, sums);
      }
    });
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define RAFTER_WARPGROUP(name, T, tilings, index)                                                  \
  extern "C" __global__ void __launch_bounds__(tilings[index].threads, 1) name##_##index(          \
      GemmArguments g, const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b) { \
    gemm<T, tilings[index]>(g, a, b);                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define RAFTER_WARPGROUPS(...)     \
  RAFTER_WARPGROUP(__VA_ARGS__, 0) \
  RAFTER_WARPGROUP(__VA_ARGS__, 1) RAFTER_WARPGROUP(__VA_ARGS__, 2) RAFTER_WARPGROUP(__VA_ARGS__, 3)

RAFTER_WARPGROUPS(gemm_warpgroup_f16, F16, kWarpgroupTilings16)
RAFTER_WARPGROUPS(gemm_warpgroup_bf16, Bf16, kWarpgroupTilings16)
RAFTER_WARPGROUPS(gemm_warpgroup_tf32, float, kWarpgroupTilings32)
#endif
