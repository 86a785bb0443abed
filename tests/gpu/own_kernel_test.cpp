// A user's CUDA kernels. Compiling them needs no GPU.

#include "backends/cuda/user/compiler.h"
#include "core/model/shell_words.h"
#include "core/run/client.h"
#include "tests/cli/cli_fixture.h"
#include "tests/support/samples.h"

namespace rafter::test {
namespace {

cuda::UserImage build_for_hopper(const std::string& path, const char* entry = nullptr) {
  const std::array<const char*, 2> defines{"TILE=8", nullptr};
  return cuda::build_user_image({sizeof(RafterCode), path.c_str(), entry, defines.data()}, 90);
}

}  // namespace

struct OwnKernel : Cli {
  void SetUp() override {
    static const Machine machine = survey_machine(Signal());
    const auto cuda = std::ranges::find(machine.backends, "cuda", &BackendStatus::name);
    if (!cuda->available()) GTEST_SKIP() << cuda->reason.value_or("");
  }

  static std::string kernel_in(const std::string& path) {
    return "profile kernel --source " + shell_word(path);
  }
};

TEST_F(Cli, NvrtcTakesKernelsAsPeopleWriteThem) {
  EXPECT_THAT(build_for_hopper(example("cuda/gemm.cu")).bytes, testing::StartsWith("\177ELF"));
  home.write("scale.h", "constexpr float kScale = 2;\n");
  const std::string path =
      home.write("a.cu",
                 "\xef\xbb\xbf#include <cuda_runtime.h>\r\n#include <cuda_fp16.h>\r\n#include "
                 "<cstdint>\r\n#include <stdio.h>\r\n"
                 "#include <float.h>\r\n#include \"scale.h\"\r\n"
                 "template <class T> __global__ void scale(std::uint32_t n, T* x) { x[n] = kScale "
                 "* TILE + std::sqrt(FLT_MIN) * uint(INT_MAX); }\r\n");
  EXPECT_EQ(build_for_hopper(path, "scale<__half>").symbol, "_Z5scaleI6__halfEvjPT_");
  EXPECT_THAT(
      error_of([&] { build_for_hopper(home.write("b.cu", "\n__global__ void f() { g(); }\n")); }),
      HasSubstr("b.cu(2): error"));
}

TEST_F(OwnKernel, ItsWorkComesFromCounters) {
  const Entry entry =
      report_of(kernel_in(example("cuda/saxpy.cu")) + " --args n=64M,s=f32:2,x=f32[n],y=f32[n]")
          .entries.at(0);
  EXPECT_EQ(entry.work_origin, "counters");
  EXPECT_EQ(entry.flops, 2 << 26);
  EXPECT_NEAR(entry.bytes.dram.value_or(0), 12 << 26, 0.05 * (12 << 26));
  EXPECT_TRUE(entry.roof_fraction);
}

TEST_F(OwnKernel, ASweepIsCheckedAndRanksBesideCublas) {
  const Report report =
      report_of("profile compare --kernel gemm --size 131x67x257 --backends cublas", 3,
                {"--with", "kernel --source " + shell_word(example("cuda/gemm.cu")) +
                               " -DTILE=8,16,64,512 --block 'TILE x TILE'"});
  ASSERT_EQ(report.entries.size(), 5U);
  EXPECT_EQ(report.entries[2].variant, "tiled_gemm TILE=16");
  for (const std::size_t i : {1, 2})
    EXPECT_EQ(report.entries[i].status, Status::ok) << report.entries[i].reason.value_or("");
  EXPECT_THAT(report.entries[3].reason.value_or(""), HasSubstr("at most 1024 threads"));
  EXPECT_THAT(report.entries[4].reason.value_or(""), HasSubstr("shared data"));
}

TEST_F(OwnKernel, PtxAndCubinRunToo) {
  const std::string cubin =
      home.write("saxpy.cubin", build_for_hopper(example("cuda/saxpy.cu")).bytes);
  if (report_of("roofline --target cuda").roofs.at(0).device.compute_capability == "9.0") {
    EXPECT_EQ(report_of(kernel_in(cubin) + " --as saxpy --size 1021 --block 64,256").entries.size(),
              2U);
  }
  const std::string head =
      ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry one(.param .u64 p) {\n.reg "
      ".b64 %rd<2>;\n";
  const std::string rest =
      " --args y=out:f32[1] --grid 1 --block 1 --shared 64K --flops 0 --bytes 4";
  report_of(kernel_in(home.write(
                "a.ptx", head + "ld.param.u64 %rd1, [p];\nst.global.u32 [%rd1], 0;\nret;\n}\n")) +
            rest);
  EXPECT_THAT(rafter(kernel_in(home.write("b.ptx", head + "nonsense;\n}\n")) + rest).err,
              HasSubstr("line 6"));
}

TEST_F(OwnKernel, AnIllegalAddressCostsOnlyItsEntry) {
  const std::string path = home.write(
      "a.cu", "__global__ void far(float* y) { y[STEP] = 1; }\n__global__ void other() {}\n");
  const Report report = report_of(
      kernel_in(path) +
          " --name far -D STEP=40000000000,0 --grid 1 --args y=f32[1] --flops 0 --bytes 4",
      3);
  ASSERT_EQ(report.entries.size(), 2U);
  EXPECT_THAT(report.entries[0].reason.value_or(""), HasSubstr("illegal memory access"));
  EXPECT_EQ(report.entries[1].status, Status::ok);
  EXPECT_THAT(rafter(kernel_in(path) + " -D STEP=0 --name fra").err,
              HasSubstr("Did you mean 'far'?"));
  EXPECT_THAT(rafter(kernel_in(path) + " -D STEP=0 --name far").out, HasSubstr("takes 1 argument"));
}

}  // namespace rafter::test
