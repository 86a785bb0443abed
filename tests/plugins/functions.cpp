// A user's library, whose functions each go wrong in their own way.

#include <sched.h>
#include <unistd.h>

#include <csignal>

#pragma GCC visibility push(default)

namespace kernels {

float product(int n, const float* x, const float* y) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += static_cast<double>(x[i]) * y[i];
  return static_cast<float>(sum);
}

}  // namespace kernels

extern "C" {

void adds_only(long n, float /*s*/, const float* b, const float* c, float* a) {
  for (long i = 0; i < n; ++i) a[i] = b[i] + c[i];
}

void fills(long n, float* y) {
  for (long i = 0; i < n; ++i) y[i] = 1;
}

void fills_once(long n, float* y) {
  static bool done = false;
  if (!done) fills(n, y);
  done = true;
}

// More arguments than there are registers for.
void checks(int a, double b, short c, float d, long e, int f, int g, int h, int i, int cpus) {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  if (a != -1 || b != 0.1 || c != 3 || d != 2.5F || e != 1L << 40 || f + g + h + i != 10 ||
      CPU_COUNT(&mask) != cpus)
    _exit(9);
}

void does_nothing(long /*n*/, float /*s*/, const float* /*x*/, float* /*y*/) {}
void crashes() { std::raise(SIGSEGV); }
void hangs() { pause(); }
}

#pragma GCC visibility pop
