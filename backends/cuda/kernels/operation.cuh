#pragma once

// What the kernels of the memory-bound operations share.

#include "backends/cuda/kernels/layouts.h"
#include "backends/cuda/kernels/values.cuh"
#include "backends/support/operands.h"

// The operands with their arrays' own type, where the host names only that of the arithmetic.
template <class T>
struct Arrays {
  __device__ explicit Arrays(const rafter::Operands<Real<T>>& o)
      : rows(o.rows),
        columns(o.columns),
        s(o.s),
        t(o.t),
        x(reinterpret_cast<const T*>(o.x)),
        y(reinterpret_cast<const T*>(o.y)),
        z(reinterpret_cast<const T*>(o.z)),
        out(reinterpret_cast<T*>(o.out)) {}

  Index rows, columns;
  Real<T> s, t;
  const T *x, *y, *z;
  T* out;
};

struct Plus {
  __device__ auto operator()(auto a, auto b) const { return a + b; }
};

// Defines NAME_f32 and the like, which call the template NAME with the arrays and their layout.
// NOLINTBEGIN(bugprone-macro-parentheses): its arguments are types.
#define RAFTER_TYPED_KERNEL(name, suffix, T, Layout, ...)           \
  extern "C" __global__ void __launch_bounds__(__VA_ARGS__)         \
      name##_##suffix(rafter::Operands<Real<T>> o, Layout layout) { \
    name(Arrays<T>(o), layout);                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
#if __CUDA_ARCH__ >= 800
#define RAFTER_BF16_KERNEL(name, ...) RAFTER_TYPED_KERNEL(name, bf16, Bf16, __VA_ARGS__)
#else
#define RAFTER_BF16_KERNEL(name, ...)
#endif
#define RAFTER_KERNEL(name, ...)                      \
  RAFTER_TYPED_KERNEL(name, f32, float, __VA_ARGS__)  \
  RAFTER_TYPED_KERNEL(name, f64, double, __VA_ARGS__) \
  RAFTER_TYPED_KERNEL(name, f16, F16, __VA_ARGS__)    \
  RAFTER_BF16_KERNEL(name, __VA_ARGS__)
