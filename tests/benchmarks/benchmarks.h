#pragma once

#include <string>

#include "core/model/report.h"
#include "tests/benchmarks/scoreboard.h"

namespace rafter::test {

// The report of a `rafter` command, which must succeed.
Report measure(const std::string& arguments);

// Of the rate of its own access pattern.
double share_of_dram(const Report& report, const Entry& entry);

void roofs_against_likwid(Scoreboard& board);
void gemm_against_openblas(Scoreboard& board);
void quantized_against_ggml(Scoreboard& board);
void sweep_under_roofs(Scoreboard& board);
void kernel_bandwidths(Scoreboard& board);
void cuda_roofs(Scoreboard& board);
void gemm_against_cublas(Scoreboard& board);
void cuda_bandwidths(Scoreboard& board);
void own_code(Scoreboard& board);
void shaders_against_cuda(Scoreboard& board);
void command_times(Scoreboard& board);
void cpu_program_work(Scoreboard& board);
void cpu_program_overhead(Scoreboard& board);
void cpu_shares_against_perf(Scoreboard& board);
void training_step(Scoreboard& board);
void training_trace(Scoreboard& board);
void other_frameworks(Scoreboard& board);
void million_launches(Scoreboard& board);

}  // namespace rafter::test
