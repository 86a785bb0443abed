// The CUDA kernels at shapes that are large enough for each of their ways of dividing the work.

#include <gtest/gtest.h>

#include "core/kernels/catalogue.h"
#include "core/measure/verification.h"
#include "core/model/error.h"
#include "core/model/units.h"
#include "core/run/worker/plugin_library.h"

namespace rafter::test {
namespace {

class CudaKernels : public testing::Test {
 protected:
  void SetUp() override {
    const auto paths = find_plugins();
    const auto path = std::ranges::find(paths, "cuda", [](const auto& own) { return own.stem(); });
    if (path == paths.end()) GTEST_SKIP() << "the cuda plugin was not built";
    plugin_ = &load_plugin(*path);
    try {
      list_devices(*plugin_, "cuda");
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  void expect_right(const char* backend, std::string_view op, const std::vector<Shape>& shapes) {
    const Session session(*plugin_, {backend});
    auto variants = describe(*plugin_, {backend}).variants;
    std::erase_if(variants, [&](const Variant& variant) { return variant.op != op; });
    EXPECT_FALSE(variants.empty()) << op;
    for (const Variant& variant : variants) {
      for (const Shape& shape : shapes) {
        const Problem problem =
            find_operation(op).problem(shape, from_name<DType>(variant.dtype).value());
        const Workload workload(session, variant, problem);
        workload.kernel().run(1);
        EXPECT_EQ(verify(workload, problem).fault.value_or(""), "")
            << op << " " << variant.dtype << " " << variant.name << " " << format_shape(shape);
      }
    }
  }

 private:
  const RafterPlugin* plugin_ = nullptr;
};

TEST_F(CudaKernels, ProductsAreRightInEveryTilingAndSplit) {
  expect_right("cuda", "gemm",
               {{1021, 2039, 523},
                {1530, 1528, 1032},
                {2045, 2043, 1009},
                {4099, 2312, 1024},
                {67, 61, 9001},
                {1, 70001, 3},
                {70001, 1, 3}});
}

TEST_F(CudaKernels, RowsAreRightForEveryKindOfTeam) {
  for (const char* op : {"gemv", "softmax", "rms_norm", "layer_norm"})
    expect_right(
        "cuda", op,
        {{10007, 37}, {1009, 333}, {300, 12001}, {131, 50257}, {3, 1'000'003}, {2, 7'000'003}});
}

TEST_F(CudaKernels, TallAndWideMatricesAreRightInEveryBand) {
  for (const char* op : {"transpose", "stencil"})
    expect_right("cuda", op,
                 {{20011, 131}, {131, 70001}, {300'007, 3}, {3, 300'007}, {2048, 2048}});
}

TEST_F(CudaKernels, CublasPadsEightBitProducts) {
  expect_right("cublas", "batched_gemm",
               {{1, 1021, 1023, 1024}, {3, 257, 256, 131}, {5, 63, 65, 67}});
}

}  // namespace
}  // namespace rafter::test
