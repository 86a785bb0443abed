// Loops of known work, for `rafter profile binary`:
//
//   cc -O3 -march=native -g -I collectors/cpu resources/programs/loops.c -o loops
//   rafter profile binary ./loops -- 1.5 triad stencil
//
// It runs each named loop for that many CPU seconds, and prints its FLOPs and its time.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "rafter_region.h"

enum { kSide = 1500, kCount = kSide * kSide };

// Each returns its FLOPs.
#define LOOP(name) \
  __attribute__((noinline)) double name(double* a, const double* b, const double* c)

// 2 FLOPs for 24 bytes.
LOOP(triad) {
  for (int i = 0; i < kCount; ++i) a[i] = b[i] + 3 * c[i];
  return 2.0 * kCount;
}

// 5 FLOPs for 48 bytes.
LOOP(stencil) {
  for (int row = 1; row < kSide - 1; ++row) {
    for (int i = row * kSide + 1; i < (row + 1) * kSide - 1; ++i)
      a[i] = (b[i - kSide] + b[i + kSide] + b[i - 1] + b[i + 1]) * 0.25 - c[i];
  }
  return 5.0 * (kSide - 2) * (kSide - 2);
}

// A quick phase and a slow one: 10 FLOPs for 40 bytes in all.
LOOP(phases) {
  for (int i = 0; i < kCount; ++i) a[i] = b[i] + c[i];
  __asm__ volatile("" ::: "memory");
  for (int i = 0; i < kCount; ++i) {
    const double x = b[i];
    a[i] = 1 / (x + 2 / (x + 3 / (x + 4 / (x + 5 / x))));
  }
  return 10.0 * kCount;
}

// Its data decides its branches: 1 FLOP for 16 bytes.
LOOP(search) {
  int i = 0;
  while (i < kCount - 1 && b[i] + *(const volatile double*)c > 0) ++i;
  a[0] = i;
  return i;
}

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    double (*run)(double*, const double*, const double*);
    double bytes_per_flop;
  } loops[] = {{"triad", triad, 12},
               {"stencil", stencil, 9.6},
               {"phases", phases, 4},
               {"search", search, 16}};
  double* data = malloc(3 * kCount * sizeof *data);
  for (int i = 0; i < 3 * kCount; ++i) data[i] = 1 + i % 7;

  for (int arg = 2; arg < argc; ++arg) {
    for (size_t i = 0; i < sizeof loops / sizeof *loops; ++i) {
      if (strcmp(argv[arg], loops[i].name) != 0) continue;
      const double start = seconds(CLOCK_MONOTONIC);
      const double end = seconds(CLOCK_THREAD_CPUTIME_ID) + atof(argv[1]);
      double flops = 0;
      const struct rafter_region region = rafter_begin(loops[i].name);
      while (seconds(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (int call = 0; call < 6; ++call)
          flops += loops[i].run(data, data + kCount, data + 2 * kCount);
      }
      rafter_end(region, RAFTER_F64, flops, flops * loops[i].bytes_per_flop, 1);
      printf("%s %g %g\n", loops[i].name, flops, seconds(CLOCK_MONOTONIC) - start);
    }
  }
  free(data);
  return 0;
}
