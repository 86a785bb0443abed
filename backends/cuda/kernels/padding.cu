#include "backends/cuda/kernels/gemm_tilings.h"
#include "backends/cuda/kernels/values.cuh"

// Pads both operands of a product in one launch, with a thread for each pack.
extern "C" __global__ void pad_operands(Padding a, Padding b) {
  Index at = ((Index{blockIdx.x} * blockDim.x) + threadIdx.x) * kPackBytes;
  const bool in_a = at < a.rows * a.pitch;
  const Padding own = in_a ? a : b;
  if (!in_a) at -= a.rows * a.pitch;
  if (at >= own.rows * own.pitch) return;
  const Index row = at / own.pitch;
  const Index column = at - (row * own.pitch);
  Bits bits = load_within(own.from, (row * own.width) + column, own.rows * own.width);
  const int bytes = span_until(own.width - column).end;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (bytes < 4 * (i + 1)) bits.value[i] &= (1U << (8 * max(bytes - (4 * i), 0))) - 1;
  }
  store_bits(own.to + at, bits);
}
