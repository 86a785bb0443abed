// What the compiler really made of each instruction set's kernels.

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <regex>

#include "core/model/quantity.h"
#include "tests/support/command.h"

namespace rafter::test {
namespace {

std::string inspect(const std::vector<std::string>& words) {
  const Outcome outcome = Command(words).wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  return outcome.out;
}

bool uses(const char* object, const char* instruction) {
  const std::regex pattern(instruction);
  return std::ranges::any_of(
      split(inspect({"objdump", "-d", "--no-show-raw-insn", object}), "\n"),
      [&](const std::string& line) { return std::regex_search(line, pattern); });
}

}  // namespace

TEST(MachineCode, EachSetUsesItsOwnVectorsAndScalarNone) {
  EXPECT_TRUE(uses(RAFTER_SCALAR_OBJECT, "\tmulss"));
  EXPECT_FALSE(uses(RAFTER_SCALAR_OBJECT, "\t(add|sub|mul)p[sd]|\tv[a-z]"));
  EXPECT_TRUE(uses(RAFTER_SSE2_OBJECT, "\tmulps"));
  EXPECT_FALSE(uses(RAFTER_SSE2_OBJECT, "\tv[a-z]"));
  EXPECT_TRUE(uses(RAFTER_AVX2_OBJECT, "vfmadd.*ymm"));
  EXPECT_FALSE(uses(RAFTER_AVX2_OBJECT, "zmm"));
  EXPECT_TRUE(uses(RAFTER_AVX512_OBJECT, "vfmadd.*zmm"));
}

// A function that another object file could bind to would run AVX-512 on any CPU.
TEST(MachineCode, AWideSetExportsOnlyItsTable) {
  EXPECT_EQ(inspect({"nm", "-C", "-g", "-j", "--defined-only", RAFTER_AVX2_OBJECT}),
            "rafter::cpu::kAvx2\n");
  EXPECT_EQ(inspect({"nm", "-C", "-g", "-j", "--defined-only", RAFTER_AVX512_OBJECT}),
            "rafter::cpu::kAvx512\n");
}

TEST(MachineCode, EachQuantizedSetKeepsToItsOwnInstructions) {
  for (const auto& [object, table, used, unused] :
       {std::array{RAFTER_QUANT_SCALAR_OBJECT, "Scalar", "\timul", "\t(pmul|pmadd|mulp|v[a-z])"},
        {RAFTER_QUANT_SSE2_OBJECT, "Sse2", "\tpmullw", "\t(pshufb|pmaddubsw|v[a-z])"},
        {RAFTER_QUANT_AVX2_OBJECT, "Avx2", "vpmaddubsw.*ymm", "zmm|vpdp"},
        {RAFTER_QUANT_AVX512_OBJECT, "Avx512", "vpmaddubsw.*zmm", "vpdp"},
        {RAFTER_QUANT_VNNI_OBJECT, "Vnni", "vpdpbusd.*zmm", "vpmaddubsw"}}) {
    EXPECT_TRUE(uses(object, used)) << table;
    EXPECT_FALSE(uses(object, unused)) << table;
    EXPECT_EQ(inspect({"nm", "-C", "-g", "-j", "--defined-only", object}),
              std::string("rafter::cpu::kQuant") + table + "\n");
  }
}

TEST(MachineCode, RunsOnTheFirstX8664Cpus) {
  const Outcome outcome = Command({"qemu-x86_64", "-cpu", "Opteron_G1", RAFTER_CONFORMANCE,
                                   "--gtest_filter=*Hot*:*Probes*-*/vulkan:*/wgpu:*/web"})
                              .wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, testing::HasSubstr("this CPU does not have avx2"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("OK.*AnEntryHasItsSamplesHotAndCold/parallel"));
}

TEST(MachineCode, NeonConformsOnAnEmulatedArm) {
  const std::string compiler = "/usr/bin/aarch64-linux-gnu-g++";
  if (!std::filesystem::exists(compiler) && std::getenv("CI") == nullptr)
    GTEST_SKIP() << "it needs g++-aarch64-linux-gnu";
  const std::string build = RAFTER_ARM_BUILD;
  inspect({"cmake", "-S", RAFTER_ARM_SOURCE, "-B", build, "-G", "Ninja",
           "-DCMAKE_CXX_COMPILER=" + compiler});
  inspect({"cmake", "--build", build});
  ASSERT_FALSE(HasFailure());
  // The Cortex-A72 has nothing beyond the first version of the architecture.
  const std::string log =
      inspect({"qemu-aarch64", "-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu",
               build + "/bin/conformance_test", "--gtest_filter=*/neon:*Hot*:*Probes*"});
  EXPECT_THAT(log, testing::ContainsRegex("OK ][^\n]*AwkwardSizes/neon"));
  EXPECT_THAT(log, testing::ContainsRegex("OK ][^\n]*HotAndCold/parallel"));
}

}  // namespace rafter::test
