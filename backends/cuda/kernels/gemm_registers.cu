// The third rung: each block computes a 128 x 128 tile of C, and each thread 8 x 8 of that in
// registers, so that four loads feed 64 multiply-adds. Slices of A and B pass through two buffers
// in shared memory, one being filled while the other is multiplied.

#include "backends/cuda/kernels/gemm.cuh"

namespace {

constexpr int kTile = kRegisterTiling.rows;
constexpr int kSlice = kRegisterTiling.depth;
constexpr int kHalf = kTile / 2;

template <class T>
struct alignas(kPackBytes) Quad {
  T value[4];
};

// Four elements of a row, with zeros past its end. `whole` promises that they exist and are
// aligned.
template <class T>
__device__ Quad<T> load_quad(const T* from, long long available, bool whole) {
  if (whole) return *reinterpret_cast<const Quad<T>*>(from);
  Quad<T> quad;
#pragma unroll
  for (int i = 0; i < 4; ++i) quad.value[i] = i < available ? from[i] : T(0);
  return quad;
}

template <class T>
struct Slices {
  // A is transposed, and padded so that the transposing stores hit different banks.
  alignas(kPackBytes) T a[kSlice][kTile + 4];
  alignas(kPackBytes) T b[kSlice][kTile];
};

// A thread's rows, and its columns, are two runs of four, half a tile apart.
template <class T>
__device__ void multiply(const Slices<T>& slices, int row, int column, T (&sums)[8][8]) {
#pragma unroll
  for (int p = 0; p < kSlice; ++p) {
    Quad<T> a[2];
    Quad<T> b[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      a[half] = load_quad(&slices.a[p][row + (half * kHalf)], 4, true);
      b[half] = load_quad(&slices.b[p][column + (half * kHalf)], 4, true);
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
#pragma unroll
      for (int j = 0; j < 8; ++j) sums[i][j] += a[i / 4].value[i % 4] * b[j / 4].value[j % 4];
    }
  }
}

// `Whole` is for a tile inside C, of matrices whose rows are aligned and whose depth is whole
// slices.
template <class T, bool Whole>
__device__ void multiply_tile(long long rows, long long columns, long long n, long long k,
                              const T* a, const T* b, T* c, Slices<T> (&slices)[2]) {
  const int thread = static_cast<int>(threadIdx.x);
  const int a_row = thread / 2;
  const int a_depth = thread % 2 * 4;
  const int b_depth = thread / 32;
  const int b_column = thread % 32 * 4;
  a += (a_row * k) + a_depth;
  b += (b_depth * n) + b_column;
  Quad<T> next_a;
  Quad<T> next_b;
  const auto fetch = [&](long long left) {
    next_a = load_quad(a, a_row < rows ? left - a_depth : 0, Whole);
    next_b = load_quad(b, b_depth < left ? columns - b_column : 0, Whole);
    a += kSlice;
    b += kSlice * n;
  };
  const auto publish = [&](Slices<T>& to) {
#pragma unroll
    for (int i = 0; i < 4; ++i) to.a[a_depth + i][a_row] = next_a.value[i];
    *reinterpret_cast<Quad<T>*>(&to.b[b_depth][b_column]) = next_b;
    __syncthreads();
  };

  // A warp is 4 x 8 threads, which keeps its loads from shared memory short.
  const int row = ((thread / 64 * 4) + (thread % 32 / 8)) * 4;
  const int column = ((thread / 32 % 2 * 8) + (thread % 8)) * 4;
  T sums[8][8]{};
  fetch(k);
  publish(slices[0]);
  int current = 0;
  for (long long left = k - kSlice; left > 0; left -= kSlice, current ^= 1) {
    fetch(left);
    multiply(slices[current], row, column, sums);
    publish(slices[current ^ 1]);
  }
  multiply(slices[current], row, column, sums);

#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int y = row + (i / 4 * kHalf) + (i % 4);
#pragma unroll
    for (int j = 0; j < 8; j += 4) {
      const int x = column + (j / 4 * kHalf);
      const Quad<T> quad{sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
      if (Whole) *reinterpret_cast<Quad<T>*>(c + (y * n) + x) = quad;
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        if (!Whole && y < rows && x + e < columns) c[(y * n) + x + e] = quad.value[e];
      }
    }
  }
}

template <class T>
__device__ void gemm(const GemmArguments& g) {
  __shared__ Slices<T> slices[2];
  const Job job = find_job(g, blockIdx.x, kTile, kTile, kSlice);
  const long long top = job.top;
  const T* a = static_cast<const T*>(g.a) + (top * g.k);
  const T* b = static_cast<const T*>(g.b) + job.left;
  T* c = static_cast<T*>(g.c) + (top * g.n) + job.left;
  const int rows = g.m - job.top;
  const int columns = g.n - job.left;
  if (rows >= kTile && columns >= kTile && g.n % 4 == 0 && g.k % kSlice == 0) {
    multiply_tile<T, true>(rows, columns, g.n, g.k, a, b, c, slices);
  } else {
    multiply_tile<T, false>(rows, columns, g.n, g.k, a, b, c, slices);
  }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(kBlockThreads, 2)
    gemm_registers_f32_0(GemmArguments g) {
  gemm<float>(g);
}

extern "C" __global__ void __launch_bounds__(kBlockThreads, 1)
    gemm_registers_f64_0(GemmArguments g) {
  gemm<double>(g);
}
