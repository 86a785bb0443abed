#pragma once

// The launch shapes and amounts of work that the kernels and the host must agree on.

inline constexpr int kPackBytes = 16;
inline constexpr int kBlockThreads = 256;

// Packs that each thread of a memory probe has in flight.
inline constexpr int kStreamDepth = 4;
inline constexpr int kResidentThreads = 1024;

// A round of a compute probe: each thread has this many chains, of this many dependent steps.
// bf16 counts exactly only up to 256.
inline constexpr int kFmaChains = 8;
inline constexpr int kFmaSteps = 240;
inline constexpr int kMmaChains = 4;
inline constexpr int kMmaSteps = 128;
// A warpgroup's instruction is 64 x kWgmmaColumns. fp8 sums keep only 13 bits, which bounds the
// steps.
inline constexpr int kWgmmaColumns = 128;
inline constexpr int kWgmmaSteps = 128;

struct PeakArguments {
  unsigned long long rounds;
  unsigned long long
      one_bits;  // 1 in each lane of the operands' type, which the compiler must not know.
  double* total;
  double* clock_hz;
};

struct StreamArguments {
  const float* in;
  const float* other;
  float* out;
  double* total;  // Gains the sum of all that a read loads, times `weight`.
  double weight;
  unsigned long long n, chunk, passes;
  // Moves the chunk at each pass, so the compiler cannot know that the passes repeat.
  unsigned long long zero;
  float s;
};
