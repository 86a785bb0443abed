// y = s x + y, with a thread for each element.

__global__ void saxpy(unsigned n, float s, const float* x, float* y) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < n) y[i] += s * x[i];
}
