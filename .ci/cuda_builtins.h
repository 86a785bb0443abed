#pragma once

// The parts of CUDA that the kernels use, declared for clang-tidy alone.

// NOLINTBEGIN
#ifdef __CUDA_ARCH__
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __grid_constant__
#else
#include <stdlib.h>
#define __CUDACC__
#include <cuda_runtime_api.h>
#endif

#include <__clang_cuda_builtin_vars.h>

template <class T>
__device__ T __shfl_xor_sync(unsigned, T, int);
template <class T>
__device__ T min(T, T);
template <class T>
__device__ T max(T, T);
template <class T>
__device__ T exp(T);
template <class T>
__device__ T rsqrt(T);
__device__ double atomicAdd(double*, double);
__device__ void* memcpy(void*, const void*, unsigned long);
__device__ unsigned __funnelshift_r(unsigned, unsigned, unsigned);
__device__ int __any_sync(unsigned, int);
__device__ void __syncwarp();
__device__ unsigned atomicInc(unsigned*, unsigned);
__device__ long long clock64();
__device__ void __threadfence();
__device__ int __syncthreads_or(int);
__device__ float __uint_as_float(unsigned);
__device__ double __longlong_as_double(long long);
__device__ unsigned long long __cvta_generic_to_shared(const void*);
// NOLINTEND
