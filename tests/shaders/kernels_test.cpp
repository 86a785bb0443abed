// What the conformance suite does not reach of the built-in shaders: limits, transfers and roofs.

#include "core/kernels/catalogue.h"
#include "core/measure/plateaus.h"
#include "core/measure/roof_measurement.h"
#include "core/measure/verification.h"
#include "tests/shaders/shader_fixture.h"

namespace rafter::test {
namespace {

class ShaderKernels : public OnShaderBackend {
 protected:
  // The fault of an f32 operation's result, or nothing.
  static std::string fault_of(const std::string& op, const Shape& shape) {
    const Session session(plugin(), {GetParam()});
    const auto variants = describe(plugin(), {GetParam()}).variants;
    const Problem problem = find_operation(op).problem(shape, DType::f32);
    const Workload workload(session, *std::ranges::find(variants, op, &Variant::op), problem);
    workload.kernel().run(1);
    return verify(workload, problem).fault.value_or("");
  }

  [[nodiscard]] bool on_llvmpipe() const { return offer.device.name.starts_with("llvmpipe"); }
};

TEST_P(ShaderKernels, BuffersMoveAnyBytes) {
  const Session session(plugin(), {GetParam()});
  // Longer than what the buffers are staged through.
  std::vector<std::uint8_t> expected((5 << 20) + 2);
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = static_cast<std::uint8_t>(i % 251);
  const Buffer buffer(session, expected.size());
  for (const auto direction : {RAFTER_TO_DEVICE, RAFTER_TO_HOST})
    EXPECT_GT(buffer.transfer(expected.size(), direction), 0);
  buffer.write(0, std::as_bytes(std::span(expected)));
  const auto copy = [&](std::uint64_t to, std::uint64_t from, std::uint64_t bytes) {
    call_plugin(plugin().copy, buffer.handle(), to, from, bytes);
    std::copy_n(&expected[from], bytes, &expected[to]);
  };
  copy(1001, 7, 14);
  copy(2'600'000, 4, 2'400'000);
  std::vector<std::uint8_t> found(expected.size() - 1);
  buffer.read(1, std::as_writable_bytes(std::span(found)));
  EXPECT_TRUE(std::ranges::equal(found, std::span(expected).subspan(1)));
}

TEST_P(ShaderKernels, LargeShapesTakeOtherPathsAndAreRight) {
  // More workgroups than one side of most devices' grids holds.
  if (GetParam() == "vulkan") {
    EXPECT_EQ(fault_of("gemv", {66001, 33}), "");
  }
  // Pipelines for one width, and rows that start early.
  EXPECT_EQ(fault_of("layer_norm", {2701, 101}), "");
  EXPECT_EQ(fault_of("softmax", {3, 70001}), "");
  if (offer.device.software) return;
  for (const char* op : {"gemv", "softmax", "rms_norm", "layer_norm", "transpose", "stencil"}) {
    for (const Shape& shape :
         std::vector<Shape>{{301, 8191}, {67, 30011}, {70001, 333}, {520, 5000}})
      EXPECT_EQ(fault_of(op, shape), "") << op << " " << shape[0] << "x" << shape[1];
  }
  for (const Shape& shape :
       std::vector<Shape>{{4096, 2048, 100}, {4001, 3001, 67}, {1536, 1024, 100}, {1531, 1021, 67}})
    EXPECT_EQ(fault_of("gemm", shape), "") << shape[0];
  EXPECT_EQ(fault_of("dot", {100'000'007}), "");
}

TEST_P(ShaderKernels, SizesPastTheDevicesLimitsAreRefused) {
  if (!on_llvmpipe()) GTEST_SKIP() << "only llvmpipe's limits are known and small";
  EXPECT_TRUE(offer.device.software);
  EXPECT_THAT(refusal(Fault::unavailable, [] { fault_of("reduce_sum", {(32 << 20) + 1}); }),
              AllOf(HasSubstr("a binding needs 134217744 bytes"), HasSubstr("is 134217728 bytes")));
  EXPECT_THAT(refusal(Fault::unavailable, [] { fault_of("gemm", {1, 1, 600'000}); }),
              HasSubstr("llvmpipe cuts loops short"));
  const Session session(plugin(), {GetParam()});
  EXPECT_THAT(refusal(Fault::unavailable, [&] { Buffer(session, 1ULL << 40); }),
              HasSubstr("a buffer needs 1.00 TiB"));
}

INSTANTIATE_TEST_SUITE_P(Backends, ShaderKernels, testing::Values("vulkan", "wgpu", "web"),
                         backend_name);

using ShaderRoofs = OnShaderBackend;

TEST_P(ShaderRoofs, HaveNoCacheThatWasNotMeasured) {
  std::map<std::string, Roof> roofs;
  measure_roofs(
      plugin(), {{{GetParam()}}, offer},
      {[&](const Roof& roof) { roofs[roof.name] = roof; }, [](double, const std::string&) {}});
  ASSERT_TRUE(roofs.contains("f32") && roofs.contains("dram"));
  EXPECT_FALSE(roofs["dram"].theoretical);
  if (offer.device.software) {
    EXPECT_FALSE(roofs.contains("l2"));
  } else if (roofs.contains("l2")) {
    EXPECT_GE(roofs["dram"].working_set_bytes, kPartlyCached * roofs["l2"].capacity_bytes.value());
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, ShaderRoofs, testing::Values("vulkan"), backend_name);

TEST(Plateaus, OnlyAGainPastNoiseShowsACache) {
  EXPECT_FALSE(shows_cache(std::vector<SweepPoint>{{1, 90}, {2, 105}, {4, 100}}));
  EXPECT_TRUE(shows_cache(std::vector<SweepPoint>{{1, 90}, {2, 120}, {4, 100}}));
}

TEST(Metal, NeedsMacOS) {
  EXPECT_THAT(refusal(Fault::unavailable, [] { list_devices(plugin_of("metal"), "metal"); }),
              HasSubstr("needs macOS"));
}

}  // namespace
}  // namespace rafter::test
