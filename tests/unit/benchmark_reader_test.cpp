#include "core/formats/google_benchmark/benchmark_reader.h"

#include <gmock/gmock.h>

namespace rafter::test {
namespace {

BenchmarkResults results_of(const std::string& rows, const std::string& version = "") {
  return read_google_benchmark(R"({"context": {"library_version": ")" + version +
                               R"("}, "benchmarks": [)" + rows + "]}");
}

// 1000 iterations of 2 µs, of which the CPU had 1.
Entry case_with(const std::string& counters, const std::string& name = "a") {
  return results_of(R"({"name": ")" + name +
                    R"(", "iterations": 1000, "real_time": 2, "cpu_time": 1, "time_unit": "us", )" +
                    counters + "}")
      .entries.at(0);
}

}  // namespace

TEST(GoogleBenchmark, ARateIsOverTheTimeThatTheCaseChose) {
  EXPECT_EQ(case_with(R"("bytes_per_second": 5e9)").bytes.core, 5000);
  EXPECT_EQ(case_with(R"("bytes_per_second": 5e9)", "a/real_time").bytes.core, 10000);
  EXPECT_EQ(case_with(R"("bytes_per_second": 5e9)").latency_ns, 2000);
  EXPECT_FALSE(case_with("\"bytes_per_second\": NaN\n").bytes.core);
}

TEST(GoogleBenchmark, FlopCountersAreRatesOrCounts) {
  EXPECT_EQ(case_with(R"("FLOP/s": 3e9)").flops, 3000);
  EXPECT_EQ(case_with(R"("GFLOPS": 2.5000000000123)").flops, 2500);
  EXPECT_EQ(case_with(R"("MFLOPs": 0.008192)").flops, 8192);
  EXPECT_FALSE(case_with(R"("FLOPS": 650123456789012)").flops);
  EXPECT_FALSE(
      case_with(R"("flops": 4096, "run_type": "aggregate", "aggregate_name": "median")").flops);
  EXPECT_EQ(case_with(R"("flops": 4096)").flops, 4096);
  EXPECT_EQ(case_with(R"("flops_per_iteration": 4000)").flops, 4000);
  EXPECT_FALSE(case_with(R"("flops": 4000)").flops);
  EXPECT_FALSE(case_with(R"("flops_per_byte": 0.25, "floppy": 3)").flops);
}

TEST(GoogleBenchmark, ThreadsMeanTheSameInEveryVersion) {
  // Each of four threads moves 100 bytes in 1000 ns.
  for (const auto& [version, figures] :
       {std::pair{"", R"("real_time": 250, "bytes_per_second": 4e8)"},
        {"v1.9.1", R"("real_time": 1000, "bytes_per_second": 1e8)"},
        {"v1.9.5", R"("real_time": 1000, "bytes_per_second": 4e8)"}}) {
    const Entry entry =
        results_of(R"({"name": "a/real_time/threads:4", "threads": 4, "iterations": 40, )" +
                       std::string(figures) + "}",
                   version)
            .entries.at(0);
    EXPECT_EQ(entry.latency_ns, 1000) << version;
    EXPECT_EQ(entry.bytes.core, 400) << version;
  }
}

TEST(GoogleBenchmark, RepetitionsAreOneEntry) {
  const auto row = [](const std::string& more, int time) {
    return R"({"name": "x", "run_name": "a", "iterations": 5, "cpu_time": 1, "real_time": )" +
           std::to_string(time) + more + "},";
  };
  const auto [entries, findings] =
      results_of(row("", 30) + row("", 10) + row("", 11) +
                 row(R"(, "run_type": "aggregate", "aggregate_name": "mean")", 17) +
                 R"({"name": "b", "error_occurred": true, "error_message": "no device"})");
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0].latency_ns, 11);
  EXPECT_EQ(entries[0].iterations, 15U);
  EXPECT_EQ(entries[1].status, Status::failed);
  EXPECT_EQ(entries[1].reason, "no device");
}

}  // namespace rafter::test
