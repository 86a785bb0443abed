#pragma once

// The kernels of one instruction set. Each works on one thread's share of a problem.

#include <cstddef>
#include <cstdint>

#include "backends/support/operands.h"

namespace rafter::cpu {

// C = A B, row-major, on part of larger matrices.
template <class T>
struct GemmArguments {
  std::size_t m, n, k;
  const T* a;
  std::size_t a_stride;
  const T* b;
  std::size_t b_stride;
  T* c;
  std::size_t c_stride;
  // For a block of B: aligned to 64 bytes, and at least kLeastGemmScratch. It should stay in L2.
  void* scratch;
  std::size_t scratch_bytes;
};
inline constexpr std::size_t kLeastGemmScratch = 128 << 10;

// One thread's part of any other operation: a range of a vector's elements or of a matrix's rows.
template <class T>
struct Part : Operands<T> {
  std::size_t first, count;
  bool past_caches;  // Store the result without reading or caching it.
  // Aligned, and zeroed at first. It holds a row, and at least kLeastRowScratch bytes.
  T* scratch;
};
inline constexpr std::size_t kLeastRowScratch = 512 << 10;

enum class Split : std::uint8_t {
  elements,
  sum,  // Of elements. Each part returns its share of the result.
  rows,
};

template <class T>
struct PartKernel {
  const char* op;
  Split split;
  T (*run)(const Part<T>&);
};

template <class T>
struct TypedKernels {
  void (*gemm)(const GemmArguments<T>&);
  const PartKernel<T>* others;
  std::size_t other_count;
  // Returns the operations that its accumulators show.
  double (*peak)(std::uint64_t rounds);
  double peak_operations_per_round;
};

// One slab of a memory probe. `in` and `other` are read, and `out` is written.
struct StreamArguments {
  const float* in;
  const float* other;
  float* out;
  std::size_t n;
  std::uint64_t passes;
  float s;
};

struct StreamProbe {
  const char* op;
  const char* name;
  bool dram_only;
  double (*run)(const StreamArguments&);  // A read returns its sum.
};

struct KernelSet {
  const char* name;
  const char* options;  // The compiler and its flags.
  TypedKernels<float> f32;
  TypedKernels<double> f64;
  const StreamProbe* streams;
  std::size_t stream_count;
};

// Nothing else of an instruction set's object file is visible, and these are only data.
extern const KernelSet kScalar, kSse2, kAvx2, kAvx512;

}  // namespace rafter::cpu
