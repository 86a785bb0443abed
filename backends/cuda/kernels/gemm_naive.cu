// The first rung of the gemm ladder: a thread for each element of C, which reads its row of A and
// its column of B from global memory. Every multiply-add costs two loads.

#include "backends/cuda/kernels/gemm.cuh"

extern "C" __global__ void gemm_naive_f32_0(GemmArguments g) {
  constexpr int kColumns = kNaiveTiling.columns;
  const Job job = find_job(g, blockIdx.x, kNaiveTiling.rows, kColumns, kNaiveTiling.depth);
  // A warp lies along a row, so that its loads of B are coalesced.
  const long long row = job.top + (threadIdx.x / kColumns);
  const long long column = job.left + (threadIdx.x % kColumns);
  if (row >= g.m || column >= g.n) return;
  const auto* a = static_cast<const float*>(g.a);
  const auto* b = static_cast<const float*>(g.b);
  float sum = 0;
  for (long long p = 0; p < g.k; ++p) sum += a[(row * g.k) + p] * b[(p * g.n) + column];
  static_cast<float*>(g.c)[(row * g.n) + column] = sum;
}
