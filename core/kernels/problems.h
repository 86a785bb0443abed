#pragma once

// Each catalogue operation at one size, with its arguments in call order. Matrices are row-major.

#include "core/kernels/operation.h"

namespace rafter::problems {

Problem gemm(const Shape& shape, DType type);        // (m, n, k, a, b, c)
Problem gemv(const Shape& shape, DType type);        // (rows, columns, a, x, y)
Problem dot(const Shape& shape, DType type);         // (n, x, y, result)
Problem vector_add(const Shape& shape, DType type);  // (n, x, y, z)
Problem saxpy(const Shape& shape, DType type);       // (n, s, x, y)
Problem triad(const Shape& shape, DType type);       // (n, s, b, c, a)
Problem reduce_sum(const Shape& shape, DType type);  // (n, x, result)
Problem softmax(const Shape& shape, DType type);     // (rows, columns, x, y)
Problem rms_norm(const Shape& shape, DType type);    // (rows, columns, epsilon, x, gain, y)
Problem layer_norm(const Shape& shape, DType type);  // (rows, columns, epsilon, x, gain, bias, y)
Problem transpose(const Shape& shape, DType type);   // (rows, columns, x, y)
Problem stencil(const Shape& shape, DType type);     // (rows, columns, centre, side, x, y)

// (batch, m, n, k, a, b, c), each buffer holding its matrices one after another. In this and in
// gemm, fp8 has a bf16 result and i8 an i32 one, and both take b transposed, as tensor cores need
// it.
Problem batched_gemm(const Shape& shape, DType type);

// (m, n, k, w, x, y): m x k weights, n f32 vectors of k, and the m x n f32 result. Throws a usage
// Error unless k is a whole number of blocks.
Problem quantized_gemv(const BlockFormat& format, const Shape& shape);

}  // namespace rafter::problems
