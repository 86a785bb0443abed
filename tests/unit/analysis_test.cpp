#include <gmock/gmock.h>

#include "core/analysis/comparison.h"
#include "core/analysis/roofline.h"
#include "tests/support/samples.h"

namespace rafter::test {

TEST(Placement, UsesTheComputeRoofOfItsOwnUnitAndType) {
  const auto roofs = sample_roofs();
  EXPECT_DOUBLE_EQ(place(sample_entry("avx2", 9e9, 1e6, 1e9), roofs).value().fraction, 0.09);
  EXPECT_DOUBLE_EQ(place(sample_entry("scalar", 9e9, 1e6, 1e9), roofs).value().fraction, 0.9);

  Entry library = sample_entry("openblas", 9e9, 1e6, 1e9);
  EXPECT_FALSE(place(library, roofs));
  library.roof_backend = "avx2";
  library.flops_by_type = {{"f32", 1e9}, {"f64", 8e9}};
  EXPECT_DOUBLE_EQ(place(library, roofs).value().fraction, 0.18);
}

TEST(Placement, NeverBorrowsAnotherDevicesOrThreadCountsRoofs) {
  Entry entry = sample_entry("avx2", 9e9, 1e6, 1e9);
  entry.threads = 2;
  EXPECT_FALSE(place(entry, sample_roofs()));
  entry.threads = 1;
  entry.device.value().name = "Another CPU";
  EXPECT_FALSE(place(entry, sample_roofs()));
}

TEST(Placement, HoldsPartlyCachedDataToTheUpperRoof) {
  const auto roofs = sample_roofs();
  const auto levels = [&](double bytes, Cache cache = Cache::hot) {
    Entry entry = sample_entry("avx2", bytes / 6, bytes, 1e6);
    entry.cache = cache;
    const Placement placement = place(entry, roofs).value();
    return placement.memory->name + (placement.spill != nullptr ? "+" + placement.spill->name : "");
  };
  EXPECT_EQ(levels(32 << 10), "l1");
  EXPECT_EQ(levels((32 << 10) + 1), "l1+l2");
  EXPECT_EQ(levels(128 << 10), "l1+l2");
  EXPECT_EQ(levels((128 << 10) + 1), "l2");
  EXPECT_EQ(levels(4 << 20), "l2+dram");
  EXPECT_EQ(levels(5 << 20), "dram");
  EXPECT_EQ(levels(1 << 10, Cache::cold), "dram");
}

TEST(Placement, JudgesByTheLevelsBestPatternAndGivesHeadroomByItsOwn) {
  const auto roofs = sample_roofs();
  const Entry entry = sample_entry("avx2", 1e9 / 6, 1e9, 1e8);
  const Placement placement = place(entry, roofs).value();
  EXPECT_DOUBLE_EQ(placement.fraction, 0.25);
  EXPECT_DOUBLE_EQ(placement.headroom, 2);
  EXPECT_EQ(explain(entry, placement),
            "Memory-bound: 10.0 GB/s is 25% of the DRAM roof. The triad pattern allows 2.00× this "
            "speed.");
}

TEST(Placement, HoldsAKernelWithNoArithmeticToItsMemoryRoof) {
  EXPECT_DOUBLE_EQ(place(sample_entry("avx2", 0, 1e9, 1e8), sample_roofs()).value().fraction, 0.25);
}

TEST(Placement, FlagsAndNeverClampsAPointAboveItsRoof) {
  const auto roofs = sample_roofs();
  const Entry entry = sample_entry("scalar", 15e9, 1e6, 1e9);
  EXPECT_DOUBLE_EQ(place(entry, roofs).value().fraction, 1.5);
  EXPECT_THAT(explain(entry, place(entry, roofs).value()), testing::HasSubstr("above its roof"));
}

TEST(Comparison, OnlyRightResultsOfOneProblemCompete) {
  std::vector entries{sample_entry("scalar", 1, 1, 80), sample_entry("avx2", 1, 1, 20),
                      sample_entry("cheat", 1, 1, 1),   sample_entry("scalar", 1, 1, 9),
                      sample_entry("avx2", 1, 1, 18),   sample_entry("avx2", 1, 1, 2)};
  entries[2].status = Status::wrong;
  entries[3].size = entries[4].size = {8};
  entries[4].variant = "another";
  entries[5].cache = Cache::cold;
  const auto field = [&](std::optional<std::size_t> chosen, auto member) {
    std::vector<std::decay_t<decltype(Standing().*member)>> values;
    for (const Standing& standing : compare(entries, chosen)) values.push_back(standing.*member);
    return values;
  };
  using testing::ElementsAre;
  constexpr auto kNone = std::nullopt;
  EXPECT_THAT(field(kNone, &Standing::winner), ElementsAre(false, true, false, true, false, false));
  EXPECT_THAT(field(kNone, &Standing::speedup), ElementsAre(1, 4, kNone, 1, 0.5, kNone));
  EXPECT_THAT(field(1, &Standing::speedup), ElementsAre(0.25, 1, kNone, 2, 1, kNone));
  EXPECT_THAT(field(2, &Standing::speedup), testing::Each(kNone));
}

}  // namespace rafter::test
