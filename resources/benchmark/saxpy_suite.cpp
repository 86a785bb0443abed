// Build it with: c++ -O3 -march=native saxpy_suite.cpp -lbenchmark -o saxpy_suite

#include <benchmark/benchmark.h>

#include <vector>

namespace {

void saxpy(benchmark::State& state) {
  const auto n = state.range(0);
  const std::vector<float> x(n, 1);
  std::vector<float> y(n);
  for ([[maybe_unused]] auto iteration : state) {
    for (long i = 0; i < n; ++i) y[i] += 0.5F * x[i];
    benchmark::DoNotOptimize(y.data());
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * 12 * n);
  state.counters["FLOP/s"] = {static_cast<double>(state.iterations() * 2 * n),
                              benchmark::Counter::kIsRate};
}

}  // namespace

BENCHMARK(saxpy)->RangeMultiplier(64)->Range(1 << 10, 1 << 24);
BENCHMARK(saxpy)->Arg(1 << 16)->Threads(2);
BENCHMARK_MAIN();
