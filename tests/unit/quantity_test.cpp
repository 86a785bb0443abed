#include "core/model/quantity.h"

#include <gmock/gmock.h>

#include <random>

#include "core/model/spelling.h"
#include "core/model/units.h"
#include "tests/support/samples.h"

namespace rafter::test {
using testing::HasSubstr;

TEST(Sizes, TakeEveryDocumentedForm) {
  using Sizes = std::vector<Shape>;
  EXPECT_EQ(parse_sizes("1024"), (Sizes{{1024}}));
  EXPECT_EQ(parse_sizes("64M"), (Sizes{{64 << 20}}));
  EXPECT_EQ(parse_sizes("512X1kx256"), (Sizes{{512, 1024, 256}}));
  EXPECT_EQ(parse_sizes("256, 512"), (Sizes{{256}, {512}}));
  EXPECT_EQ(parse_sizes("64..300,7"), (Sizes{{64}, {128}, {256}, {7}}));
}

TEST(Sizes, OutOfRangeNameTheLimit) {
  for (const char* size :
       {"0", "-5", "4x0x4", "99999999999999999999999", "2T", "17179869184G", "0..8"}) {
    EXPECT_THAT(error_of([&] { parse_sizes(size); }),
                HasSubstr("the limits are 1 and 1099511627776"))
        << size;
  }
}

TEST(Sizes, MalformedOrAmbiguousAreRefused) {
  for (const char* size : {"", "big", "1.5M", "1e6", "12,", "4x", "1..2..3", "64MB"}) {
    EXPECT_THAT(error_of([&] { parse_sizes(size); }), HasSubstr("is not a size")) << size;
  }
  EXPECT_THAT(error_of([] { parse_sizes("1,024"); }), HasSubstr("thousands separator"));
  EXPECT_THAT(error_of([] { parse_sizes("8..4"); }), HasSubstr("4..8"));
}

TEST(Sizes, ReadBackAsTheyArePrinted) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 500; ++i) {
    Shape shape(1 + (random() % 3));
    for (auto& extent : shape) extent = (1 + (random() % 999)) << (random() % 31);
    EXPECT_EQ(parse_sizes(format_shape(shape)), std::vector<Shape>{shape});
  }
}

TEST(Durations, NeedAUnitAndASensibleValue) {
  EXPECT_EQ(parse_duration_ns("500ms"), 500e6);
  EXPECT_EQ(parse_duration_ns("1.5s"), 1.5e9);
  EXPECT_EQ(parse_duration_ns("2m"), 120e9);
  for (const char* time : {"3", "s", "0s", "-1s", "nans", "infs", "1,5s"}) {
    EXPECT_NE(error_of([&] { parse_duration_ns(time); }), "") << time;
  }
}

TEST(Units, KeepThreeDigitsAcrossEachBoundary) {
  EXPECT_EQ(format_si(287.4e9, "FLOP/s"), "287 GFLOP/s");
  EXPECT_EQ(format_si(999.7e9, "B/s"), "1.00 TB/s");
  EXPECT_EQ(format_time(8.3e6), "8.30 ms");
  EXPECT_EQ(format_time(9999), "10.0 µs");
  EXPECT_EQ(format_bytes(32768), "32.0 KiB");
  EXPECT_EQ(format_number(1.0 / 12), "0.0833");
  EXPECT_EQ(format_percent(0.056), "5.6%");
  EXPECT_EQ(format_percent(1e-5), "<0.1%");
}

TEST(Spelling, SuggestsTheNearestName) {
  const std::vector<std::string> names{"avx2", "avx512", "cuda", "cublas"};
  EXPECT_EQ(error_of([&] { require_known("backend", "cuda", names); }), "");
  for (const auto& [typed, meant] :
       {std::pair{"cudaa", "'cuda'?"}, {"AVX2", "'avx2'?"}, {"avx-512", "'avx512'?"}}) {
    EXPECT_THAT(error_of([&] { require_known("backend", typed, names); }), HasSubstr(meant));
  }
}

}  // namespace rafter::test
