#pragma once

namespace rafter {

// The arguments of any catalogue operation but gemm, for kernels of any kind. A vector is one row.
// The reals and the inputs are in the order of the call. Those that it lacks keep their defaults.
template <class T>
struct Operands {
  unsigned long long rows = 0, columns = 0;
  T s = 1, t = 1;
  const T* x = nullptr;
  const T* y = nullptr;
  const T* z = nullptr;
  T* out = nullptr;
};

}  // namespace rafter
