#pragma once

// All that differs between x86-64 and Arm, outside the kernels.

#include <cstddef>
#include <vector>

#include "backends/cpu/kernels/kernel_set.h"

namespace rafter::cpu {

// Tells the core that this thread only waits.
inline void spin_pause() {
#ifdef __x86_64__
  asm volatile("pause");
#else
  asm volatile("isb");  // Most cores do nothing at all for "yield".
#endif
}

// Writes the lines back, and drops them from every cache.
void flush_lines(std::byte* data, std::size_t bytes);

// Measured, since the time-stamp counter and /proc/cpuinfo give the nominal clock instead.
double core_clock_hz();

// The sets that this CPU and its operating system support, the widest last. It is inline so that
// only a plugin that calls it needs their kernels.
inline std::vector<const KernelSet*> supported_sets() {
#ifdef __x86_64__
  std::vector<const KernelSet*> sets{&kScalar, &kSse2};
  // Every CPU that has these two has F16C.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(&kAvx2);
  if (__builtin_cpu_supports("avx512f")) sets.push_back(&kAvx512);
  return sets;
#else
  return {&kScalar, &kNeon};
#endif
}

}  // namespace rafter::cpu
