// c = a b, row-major, through tiles in shared memory. Launch it with blocks of TILE x TILE.

#ifndef TILE
#define TILE 16
#endif

__global__ void tiled_gemm(int m, int n, int k, const float* a, const float* b, float* c) {
  __shared__ float a_tile[TILE][TILE];
  __shared__ float b_tile[TILE][TILE];
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  const long row = (static_cast<long>(blockIdx.y) * TILE) + y;
  const long column = (static_cast<long>(blockIdx.x) * TILE) + x;
  float sum = 0;
  for (long first = 0; first < k; first += TILE) {
    a_tile[y][x] = row < m && first + x < k ? a[(row * k) + first + x] : 0;
    b_tile[y][x] = first + y < k && column < n ? b[((first + y) * n) + column] : 0;
    __syncthreads();
    for (int p = 0; p < TILE; ++p) sum += a_tile[y][p] * b_tile[p][x];
    __syncthreads();
  }
  if (row < m && column < n) c[(row * n) + column] = sum;
}
