#pragma once

// Hopper's asynchronous matrix instructions, which the four warps of a warpgroup issue together.

// Keeps the compiler from moving its own accesses to the accumulators among the asynchronous ones.
inline __device__ void pin(float& sum) { asm volatile("" : "+f"(sum)::"memory"); }
inline __device__ void pin(int& sum) { asm volatile("" : "+r"(sum)::"memory"); }
template <class Sum, int Count>
__device__ void pin(Sum (&sums)[Count]) {
#pragma unroll
  for (Sum& sum : sums) pin(sum);
}

__device__ void begin_products(auto& sums) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

inline __device__ void end_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the last `Pending` groups of products.
template <int Pending>
__device__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// An instruction lists each of its accumulators, here the array d, in its text and as an operand.
#define RAFTER_TENS(t) \
  ",%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9"
#define RAFTER_NAMES_30 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" RAFTER_TENS(1) RAFTER_TENS(2)
#define RAFTER_NAMES_60 RAFTER_NAMES_30 RAFTER_TENS(3) RAFTER_TENS(4) RAFTER_TENS(5)
#define RAFTER_NAMES_32 RAFTER_NAMES_30 ",%30,%31"
#define RAFTER_NAMES_64 RAFTER_NAMES_60 ",%60,%61,%62,%63"
#define RAFTER_NAMES_90 RAFTER_NAMES_60 RAFTER_TENS(6) RAFTER_TENS(7) RAFTER_TENS(8)
#define RAFTER_NAMES_96 RAFTER_NAMES_90 ",%90,%91,%92,%93,%94,%95"
#define RAFTER_NAMES_128                         \
  RAFTER_NAMES_90 RAFTER_TENS(9) RAFTER_TENS(10) \
      RAFTER_TENS(11) ",%120,%121,%122,%123,%124,%125,%126,%127"

#define RAFTER_EIGHT(kind, i)                                                         \
  kind(d[i]), kind(d[(i) + 1]), kind(d[(i) + 2]), kind(d[(i) + 3]), kind(d[(i) + 4]), \
      kind(d[(i) + 5]), kind(d[(i) + 6]), kind(d[(i) + 7])
#define RAFTER_THIRTY_TWO(kind, i)                                                  \
  RAFTER_EIGHT(kind, i), RAFTER_EIGHT(kind, (i) + 8), RAFTER_EIGHT(kind, (i) + 16), \
      RAFTER_EIGHT(kind, (i) + 24)
#define RAFTER_SUMS_32(kind) RAFTER_THIRTY_TWO(kind, 0)
#define RAFTER_SUMS_64(kind) RAFTER_SUMS_32(kind), RAFTER_THIRTY_TWO(kind, 32)
#define RAFTER_SUMS_96(kind) RAFTER_SUMS_64(kind), RAFTER_THIRTY_TWO(kind, 64)
#define RAFTER_SUMS_128(kind) RAFTER_SUMS_96(kind), RAFTER_THIRTY_TWO(kind, 96)
