// The CPU's kernels as a WebAssembly module. The host lays structs out differently, so each export
// takes the fields of one. `wide` chooses f64.

#define RAFTER_ISA "wasm"
#define RAFTER_KERNEL_SET kSimd128
#define RAFTER_OPTIONS ""
#define RAFTER_VECTOR_BYTES 16
#include "backends/cpu/kernels/kernel_set.cpp"

namespace rafter::wasm {

using cpu::kSimd128;
using cpu::TypedKernels;
using std::size_t;

[[clang::export_name("gemm")]] void gemm(bool wide, size_t m, size_t n, size_t k, void* a,
                                         size_t a_stride, void* b, size_t b_stride, void* c,
                                         size_t c_stride, void* scratch, size_t scratch_bytes) {
  const auto run = [&]<class T>(const TypedKernels<T>& kernels) {
    kernels.gemm({m, n, k, static_cast<T*>(a), a_stride, static_cast<T*>(b), b_stride,
                  static_cast<T*>(c), c_stride, scratch, scratch_bytes});
  };
  wide ? run(kSimd128.f64) : run(kSimd128.f32);
}

[[clang::export_name("part")]] double part(bool wide, size_t operation, size_t rows, size_t columns,
                                           double s, double t, void* x, void* y, void* z, void* out,
                                           size_t first, size_t count, bool past_caches,
                                           void* scratch) {
  const auto run = [&]<class T>(const TypedKernels<T>& kernels) -> double {
    return kernels.parts[operation]({rows, columns, static_cast<T>(s), static_cast<T>(t),
                                     static_cast<T*>(x), static_cast<T*>(y), static_cast<T*>(z),
                                     static_cast<T*>(out), first, count, past_caches, scratch});
  };
  return wide ? run(kSimd128.f64) : run(kSimd128.f32);
}

[[clang::export_name("peak")]] double peak(bool wide, std::uint64_t rounds) {
  return (wide ? kSimd128.f64_peak : kSimd128.f32_peak).run(rounds);
}

[[clang::export_name("peak_operations")]] double peak_operations(bool wide) {
  return (wide ? kSimd128.f64_peak : kSimd128.f32_peak).operations_per_round();
}

[[clang::export_name("stream")]] double stream(size_t probe, const float* in, const float* other,
                                               float* out, size_t n, std::uint64_t passes,
                                               double s) {
  return kSimd128.streams[probe]({in, other, out, n, passes, static_cast<float>(s)});
}

}  // namespace rafter::wasm
