#include "collectors/cpu/estimate.h"

#include <gmock/gmock.h>

#include <deque>
#include <random>

namespace rafter::sampling {
namespace {

using testing::DoubleNear;
using testing::Optional;

// For each nanosecond.
struct Rates {
  double instructions, flops, bytes;
};
constexpr Rates kStreaming{1, 1, 12}, kDividing{0.25, 2, 1};

struct Estimating : testing::Test {
  Observation& see(Observation::Kind kind, Rates rates, std::optional<std::size_t> phase = {}) {
    const double ns = 4e5;
    Observation& own =
        observations.emplace_back(Observation{.kind = kind, .stands_for_ns = 1e7, .cpu_ns = ns});
    sightings.push_back(
        {&own,
         {rates.instructions * ns, rates.bytes * ns, {rates.flops * ns}, {rates.flops * ns}},
         true,
         true,
         phase});
    return own;
  }

  void see(int count, Observation::Kind kind, Rates rates) {
    while (count-- > 0) see(kind, rates).doubts = kind == Observation::Kind::retraced ? 0 : 1;
  }

  [[nodiscard]] Estimate result(const Census& census = {5000, 1, 1}) const {
    return estimate(sightings, census);
  }

  std::deque<Observation> observations;
  std::vector<Sighting> sightings;
};

using enum Observation::Kind;

TEST_F(Estimating, GivesASteadyLoopItsRatesOnceItHasSeenEnoughOfIt) {
  see(5, retraced, kStreaming);
  EXPECT_FALSE(result().flop_rate);
  see(15, retraced, kStreaming);
  see(3, glimpse, kStreaming);
  EXPECT_THAT(result().flop_rate, Optional(DoubleNear(1, 1e-9)));
  EXPECT_THAT(result().intensity, Optional(DoubleNear(1.0 / 12, 1e-9)));
  EXPECT_FALSE(result({5000, 0.7, 0.7}).flop_rate) << "part of the function was never seen";
}

TEST_F(Estimating, WeighsPhasesByTheirTime) {
  std::mt19937 random(1);
  for (int i = 0; i < 60; ++i)
    random() % 2 == 0 ? see(retraced, kStreaming, 0) : see(retraced, kDividing, 1);
  EXPECT_FALSE(result().intensity) << "so few windows cannot tell the phases' shares";
  const Estimate phased = result({20'000, 1, 1, {0.25, 0.75}});
  EXPECT_THAT(phased.flop_rate, Optional(DoubleNear(1.75, 1e-9)));
  EXPECT_THAT(phased.intensity, Optional(DoubleNear(1.75 / 3.75, 1e-9)));
}

TEST_F(Estimating, GivesGlimpsesAnIntensityOnlyIfTheyAgree) {
  see(200, glimpse, kStreaming);
  EXPECT_THAT(result().intensity, Optional(DoubleNear(1.0 / 12, 1e-9)));
  EXPECT_FALSE(result().flop_rate);
  see(200, glimpse, kDividing);
  EXPECT_FALSE(result().intensity);
  EXPECT_TRUE(result().mix);
}

TEST_F(Estimating, GivesNoRateIfTheLostWindowsRanOtherCode) {
  see(80, retraced, kStreaming);
  see(20, glimpse, kDividing);
  EXPECT_FALSE(result().flop_rate);
}

TEST_F(Estimating, GivesNoRateIfSlowWindowsMayHaveMissedRounds) {
  see(700, retraced, kStreaming);
  see(150, retraced, {0.02, 0.02, 0.24});
  EXPECT_TRUE(result().flop_rate);
  see(150, glimpse, kStreaming);
  EXPECT_FALSE(result().flop_rate);
  EXPECT_THAT(result().gap, testing::HasSubstr("over and over"));
}

TEST_F(Estimating, TakesARateFromACounterAndAMix) {
  for (int i = 0; i < 20; ++i) see(counted, kDividing).instructions = 8e5;
  EXPECT_THAT(result().flop_rate, Optional(DoubleNear(2 * 8, 1e-9)));
}

}  // namespace
}  // namespace rafter::sampling
