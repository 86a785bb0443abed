// The figures of docs/performance.md. Name the benchmarks to run, on a quiet machine.

#include <map>

#include "core/formats/rafter_report/report_json.h"
#include "tests/benchmarks/benchmarks.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

rafter::Report rafter::test::measure(const std::string& arguments) {
  const Outcome outcome = rafter(arguments + " --json");
  if (outcome.exit_code != 0)
    throw Error(Fault::failed, "rafter " + arguments + " failed: " + outcome.err);
  return report_from_json(outcome.out);
}

int main(int argc, char** argv) try {
  using namespace rafter::test;
  const std::map<std::string, void (*)(Scoreboard&)> benchmarks{
      {"likwid", roofs_against_likwid},
      {"gemm", gemm_against_openblas},
      {"quant", quantized_against_ggml},
      {"sweep", sweep_under_roofs},
      {"bandwidth", kernel_bandwidths},
      {"cuda", cuda_roofs},
      {"ladder", gemm_against_cublas},
      {"cuda-bandwidth", cuda_bandwidths},
      {"training", training_step},
      {"tracing", training_trace},
      {"frameworks", other_frameworks},
      {"launches", million_launches},
      {"shaders", shaders_against_cuda},
      {"commands", command_times},
      {"cpu-work", cpu_program_work},
      {"cpu-overhead", cpu_program_overhead},
      {"cpu-shares", cpu_shares_against_perf},
      {"own", own_code}};
  const std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty() ||
      !std::ranges::all_of(names, [&](const auto& name) { return benchmarks.contains(name); })) {
    std::string known;
    for (const auto& [name, run] : benchmarks) known += " " + name;
    throw rafter::Error(rafter::Fault::usage, "name any of" + known);
  }
  // A preset can hold OpenBLAS to a slower kernel, which would be no fair peer.
  unsetenv("OPENBLAS_CORETYPE");
  unsetenv("OPENBLAS_L2_SIZE");
  Scoreboard board;
  for (const std::string& name : names) {
    const Scratch home;
    benchmarks.at(name)(board);
  }
  return board.finish();
} catch (const std::exception& error) {
  rafter::cli::complain(rafter::finding_of(rafter::as_error(error)));
  return 2;
}
