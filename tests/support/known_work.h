#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/model/kernel_name.h"
#include "core/model/report.h"

namespace rafter::test {

// Checks a report of the corpus's known_work.cu against what follows from that program's sizes.
inline void expect_known_work(const Report& report) {
  struct Known {
    const char* kernel;
    const char* roof;
    double flops;
  };
  for (const Known& known : {Known{"saxpy", "f32", 0x1p27},
                             {"fma_chain<float>", "f32", 0x1p33},
                             {"fma_chain<double>", "f64", 0x1p33},
                             {"half2_chain", "f16", 0x1p34},
                             {"variable_chain", "f32", 0x1p31},
                             {"variable_chain", "f32", 0x1p35},
                             {"tiled_gemm", "f32", 0x1p34},
                             {"wmma_gemm", "tensor_f16", 0x1p34}}) {
    const auto is_right = [&](const Entry& entry) {
      return short_name(entry.name) == known.kernel && entry.flops_by_type.size() == 1 &&
             entry.flops_by_type.contains(known.roof) &&
             std::abs((*entry.flops / known.flops) - 1) <= 0.01;
    };
    EXPECT_EQ(std::ranges::count_if(report.entries, is_right), 1) << known.kernel;
  }
  const auto saxpy = std::ranges::find(report.entries, "saxpy", &Entry::name);
  ASSERT_NE(saxpy, report.entries.end());
  EXPECT_NEAR(saxpy->bytes.dram.value_or(0) / (12 * 0x1p26), 1, 0.03);
  EXPECT_EQ(report.entries.size(), 9U);
}

}  // namespace rafter::test
