// The second rung: a block copies square slices of A and B to shared memory, where each element is
// used 32 times. A multiply-add still costs two loads, but they are from there.

#include "backends/cuda/kernels/gemm.cuh"

extern "C" __global__ void __launch_bounds__(kSharedTiling.threads)
    gemm_shared_f32_0(GemmArguments g) {
  constexpr int kSide = kSharedTiling.depth;
  __shared__ float a_slice[kSide][kSide];
  __shared__ float b_slice[kSide][kSide];
  const Job job = find_job(g, blockIdx.x, kSide, kSide, kSide);
  const int y = threadIdx.x / kSide;
  const int x = threadIdx.x % kSide;
  const long long row = job.top + y;
  const long long column = job.left + x;
  const auto* a = static_cast<const float*>(g.a);
  const auto* b = static_cast<const float*>(g.b);
  float sum = 0;
  for (long long depth = 0; depth < g.k; depth += kSide) {
    a_slice[y][x] = row < g.m && depth + x < g.k ? a[(row * g.k) + depth + x] : 0;
    b_slice[y][x] = depth + y < g.k && column < g.n ? b[((depth + y) * g.n) + column] : 0;
    __syncthreads();
#pragma unroll
    for (int p = 0; p < kSide; ++p) sum += a_slice[y][p] * b_slice[p][x];
    __syncthreads();
  }
  if (row < g.m && column < g.n) static_cast<float*>(g.c)[(row * g.n) + column] = sum;
}
