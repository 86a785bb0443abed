#include <gmock/gmock.h>

#include <regex>

#include "core/formats/ptx/opcodes.h"
#include "core/formats/ptx/ptx_reader.h"
#include "tests/support/samples.h"

namespace rafter::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kPtx = R"(// ld.global.f32 %f1, [%rd1];
.version 8.7
.target sm_90a, debug
.address_size 64
.file 1 "a;{b.cu"
.global .align 4 .b8 table[4] = {1, 2, 3, 4};
.shared .align 16 .b8 staging[100];
.shared .align 4 .b8 unused[4096];
.extern .shared .align 16 .b8 sized_at_launch[];
.extern .func (.param .b32 r) vprintf(.param .b64 a);
.func helper() { { add.s32 %r1, %r1, 1; } ret; }

.visible .entry first(.param .u64 .ptr .global .align 1 p, .param .align 4 .b8 q[4])
.reqntid 128, 2
{
  .reg .pred %p<3>;
  .reg .b32 %r<10>, %r11;
  .reg .b16 %rs<2>;
  .shared .v2 .f32 pairs[3][5];
  .loc 1 12 20
$L__BB0_1:
  .pragma "nounroll; }";
  @!%p1 ld.global.nc.L2::128B.v2.f32 {%f1, %f2}, [%rd1]; /* st.global.f32 [%rd1], %f1; */
  { .reg .b32 t; fma.rn.f16x2 t, %r1, %r2, // not the end;
      %r3;}
  mov.u32 %r1, staging; st.shared.f32 [staging+4], %f1;
done: @%p2 bra $L__BB0_1;
  ret;
}
.entry second() { mov.u32 %r1, sized_at_launch; }
.section .debug_info { .b8 1
  .b32 .debug_line }
)";

std::uint64_t count_of(const PtxKernel& kernel, PtxKind kind) {
  return kernel.instructions.at(static_cast<std::size_t>(kind));
}

}  // namespace

TEST(Ptx, CountsInstructionsAndNothingElse) {
  const std::string windows =
      "\xef\xbb\xbf" + std::regex_replace(std::string(kPtx), std::regex("\n"), "\r\n") + '\0';
  for (const std::string& text : {std::string(kPtx), windows}) {
    const PtxFile file = parse_ptx(text);
    EXPECT_EQ(file.target, "sm_90a");
    EXPECT_TRUE(file.debug);
    ASSERT_EQ(file.kernels.size(), 2U);
    const PtxKernel& first = file.kernels[0];
    EXPECT_EQ(first.line, 13U);
    EXPECT_EQ(first.total_instructions, 6U);
    using enum PtxKind;
    for (const PtxKind kind : {ld_global, fma, mov, st_shared, branches, other})
      EXPECT_EQ(count_of(first, kind), 1U) << name_of(kind);
    EXPECT_THAT(first.registers, testing::ElementsAre(11, 0, 0, 0, 3, 0, 0, 3));
    EXPECT_EQ(first.shared_bytes, 128U + 100U);
    EXPECT_EQ(first.block, (Shape{128, 2}));
    EXPECT_FALSE(first.dynamic_shared);
    EXPECT_EQ(file.kernels[1].shared_bytes, 0U);
    EXPECT_TRUE(file.kernels[1].dynamic_shared);
  }
}

TEST(Ptx, KnowsEachFormOfAnInstruction) {
  using enum PtxKind;
  for (const auto& [opcode, kind] :
       {std::pair{"ld.relaxed.gpu.global.u32", ld_global},
        {"st.global.cs.v4.b32", st_global},
        {"ld.volatile.shared::cta.f32", ld_shared},
        {"ld.param.u64", other},
        {"ldmatrix.sync.aligned.m8n8.x4.shared.b16", other},
        {"barrier.cta.sync.aligned", bar_sync},
        {"bar.warp.sync", other},
        {"mma.sp.sync.aligned.m16n8k32", mma},
        {"wmma.mma.sync.aligned.row.col", mma},
        {"wmma.load.a.sync.aligned.global", other},
        {"wgmma.mma_async.sync.aligned", mma},
        {"wgmma.commit_group.sync.aligned", other},
        {"cp.async.cg.shared.global", cp_async},
        {"cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes", cp_async},
        {"cp.async.mbarrier.arrive.b64", other},
        {"cp.async.bulk.commit_group", cp_async_commit},
        {"cp.async.wait_all", cp_async_wait},
        {"mad.rn.f64", fma},
        {"mad.lo.s32", arith_other},
        {"cvta.to.global.u64", other},
        {"bra.uni", branches}}) {
    EXPECT_EQ(name_of(ptx::kind_of(opcode)), name_of(kind)) << opcode;
  }
}

TEST(Ptx, AFileCutAnywhereInAKernelNamesALine) {
  for (std::size_t end = kPtx.find(".entry first") + 6; end <= kPtx.find("}\n.entry second");
       ++end) {
    EXPECT_THAT(error_of([&] { parse_ptx(std::string(kPtx.substr(0, end))); }),
                testing::ContainsRegex("^line (1[3-9]|2[0-8]): "))
        << end;
  }
  EXPECT_THAT(error_of([] { parse_ptx(std::string(kPtx.substr(0, kPtx.find("%f2}")))); }),
              HasSubstr("line 23: the file ends in the middle of this statement"));
  for (const char* other : {"", "__global__ void f() {}",
                            "\x7f"
                            "ELF"})
    EXPECT_THAT(error_of([&] { parse_ptx(other); }), HasSubstr("it is not PTX"));
}

}  // namespace rafter::test
