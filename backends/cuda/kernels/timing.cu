#include "backends/cuda/kernels/device.cuh"

// Holds its stream until the host has queued the calls to be timed. It gives up in the end, since a
// tool that serialises launches would never let the host get that far.
extern "C" __global__ void rafter_timing_hold(const volatile unsigned* released, Index timeout_ns) {
  const Index start = global_ns();
  while (*released == 0 && global_ns() - start < timeout_ns) continue;
}

extern "C" __global__ void rafter_timing_clock(double* hertz, Index span_ns) {
  // Starting and ending on a tick of the global timer takes its coarseness out.
  const Index before = global_ns();
  while (global_ns() == before) continue;
  const ClockMeter clock;
  while (global_ns() - clock.start_ns < span_ns) continue;
  *hertz = clock.hertz();
}
