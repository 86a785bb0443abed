// The fourth rung: register tiles again, fed by a pipeline of asynchronous copies.

#include "backends/cuda/kernels/pipeline.cuh"

#if __CUDA_ARCH__ >= 800
namespace {

template <Tiling Shape>
struct Stage {
  // A is transposed by its copies, and padded so that they hit different banks.
  float a[Shape.depth][Shape.rows + 4];
  float b[Shape.depth][Shape.columns];

  __device__ void fill(const Corner<float>& from_a, const Corner<float>& from_b) {
    copy_runs<Shape.rows, Shape.depth, Shape.threads, 1, 8>(
        from_a, [&](int row, int column) { return &a[column][row]; });
    copy_slice<Shape.columns, Shape.threads>(from_b, b);
  }
};

// A warp is 4 x 8 threads. A thread's rows are runs of four, 16 apart, and its columns 32 apart.
template <class T, Tiling Shape>
__device__ void gemm(const GemmArguments& g) {
  constexpr int kDown = Shape.warp_rows / 4;
  constexpr int kAcross = Shape.rows * Shape.columns / Shape.threads / kDown;
  constexpr int kWarpsAcross = Shape.columns / (8 * kAcross);
  const Job job = find_job(g, blockIdx.x, Shape.rows, Shape.columns, Shape.depth);
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  // Each four lanes are a square, which shared memory serves fastest.
  const int row = (warp / kWarpsAcross * Shape.warp_rows) + (((lane / 16 * 2) + (lane % 2)) * 4);
  const int column = (warp % kWarpsAcross * 8 * kAcross) + (lane % 16 / 2 * 4);
  T sums[kDown * kAcross]{};
  run_pipeline<T, Stage<Shape>, Shape>(g, job, [&](const auto& stage, auto fetch) {
#pragma unroll
    for (int p = 0; p < Shape.depth; ++p) {
      Pack<T> a[kDown / 4];
      Pack<T> b[kAcross / 4];
#pragma unroll
      for (int i = 0; i < kDown / 4; ++i) a[i] = load_pack(&stage.a[p][row + (i * 16)]);
#pragma unroll
      for (int j = 0; j < kAcross / 4; ++j) b[j] = load_pack(&stage.b[p][column + (j * 32)]);
      if (p == 0) fetch();
      // Back and forth, so that each multiply-add has an operand that the last one read.
#pragma unroll
      for (int e = 0; e < kDown * kAcross; ++e) {
        const int i = e / kAcross;
        const int j = i % 2 == 0 ? e % kAcross : kAcross - 1 - (e % kAcross);
        sums[(i * kAcross) + j] += a[i / 4].value[i % 4] * b[j / 4].value[j % 4];
      }
    }
  });
  // Stored as they are, the sums would be tied to the same banks of registers as B's packs, and
  // most multiply-adds would wait for a bank.
#pragma unroll
  for (int e = 0; e < kDown * kAcross; ++e) sums[e] += 0;

  if (!gather_parts<Shape.threads>(g, job, sums)) return;
  store_runs<4>(g, [&](auto store) {
#pragma unroll
    for (int e = 0; e < kDown * kAcross; e += 4) {
      const int i = e / kAcross;
      store(job.top + row + (i / 4 * 16) + (i % 4), job.left + column + (e % kAcross * 8),
            Pack<T>{sums[e], sums[e + 1], sums[e + 2], sums[e + 3]});
    }
  });
}

}  // namespace

RAFTER_GEMM(gemm_copy_f32, float, kCopyTilings, 0)
RAFTER_GEMM(gemm_copy_f32, float, kCopyTilings, 1)
#endif
