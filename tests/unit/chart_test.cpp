#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "core/chart/roofline_chart.h"
#include "tests/support/samples.h"

namespace rafter::test {
namespace {

PlaneChart lay_out(const Report& report, const RooflineView& view = {}) {
  const Font font{[](const std::string& text) { return 7.0 * static_cast<double>(text.size()); },
                  14};
  return lay_out_roofline(report, view, {0, 0, 900, 600}, kLightPalette, font);
}

std::vector<std::string> tick_labels(Span span, int most) {
  std::vector<std::string> labels;
  for (const Tick& tick : log_ticks(span, most)) {
    if (!tick.label.empty()) labels.push_back(tick.label);
  }
  return labels;
}

}  // namespace

TEST(Axis, LabelsRoundValues) {
  EXPECT_THAT(tick_labels({-2.1, 3.2}, 8),
              testing::ElementsAre("0.01", "0.1", "1", "10", "100", "1k"));
  EXPECT_THAT(tick_labels({9.9, 11.1}, 8), testing::ElementsAre("10G", "20G", "50G", "100G"));
}

TEST(Axis, StaysReadableThroughAnyZoomAndPan) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit(0, 1);
  Span span{-1, 2};
  for (int i = 0; i < 3000; ++i) {
    span = span.zoomed(std::exp((2 * unit(random)) - 1), unit(random)).panned(unit(random) - 0.5);
    const auto labels = tick_labels(span, 8);
    ASSERT_GE(labels.size(), 2U) << span.low << " " << span.high;
    ASSERT_LE(labels.size(), 12U) << span.low << " " << span.high;
    ASSERT_EQ(std::ranges::adjacent_find(labels), labels.end()) << span.low << " " << span.high;
  }
}

TEST(Chart, APointAtItsRoofLiesOnThatRoofsLine) {
  const Report report{.roofs = sample_roofs(),
                      .entries = {sample_entry("avx2", 1e9 / 6, 1e9, 25e6),
                                  sample_entry("scalar", 10e9, 1e8, 1e9)}};
  const DrawList list = lay_out(report).list;
  for (const auto& [entry, roof] : {std::pair{0U, 6U}, {1U, 0U}}) {
    const auto mark =
        std::ranges::find(list.marks, Subject{Subject::Kind::entry, entry}, &Mark::subject);
    const auto line =
        std::ranges::find(list.lines, Subject{Subject::Kind::roof, roof}, &Line::subject);
    ASSERT_TRUE(mark != list.marks.end() && line != list.lines.end());
    EXPECT_LT(distance(mark->centre, *line), 1e-6);
    EXPECT_EQ(hit_test(list, {mark->centre.x + 3, mark->centre.y}), mark->subject);
  }
}

TEST(Chart, LeavesOutWrongAndUnknownPoints) {
  Report report{.roofs = sample_roofs(),
                .entries = std::vector(3, sample_entry("avx2", 1e6, 1e6, 1e6))};
  report.entries[0].status = Status::wrong;
  report.entries[1].flops.reset();
  report.entries[2].intensity = 0;
  EXPECT_THAT(lay_out(report).list.marks, testing::IsEmpty());
}

TEST(Chart, EqualRoofsGetLabelsThatDoNotOverlap) {
  Report report{.roofs = sample_roofs()};
  for (Roof& roof : report.roofs) roof.value = roof.kind == RoofKind::compute ? 100e9 : roof.value;
  std::vector<Text> labels = lay_out(report).list.texts;
  std::erase_if(labels, [](const Text& text) { return !text.text.ends_with("100 GFLOP/s"); });
  ASSERT_EQ(labels.size(), 3U);
  for (std::size_t i = 0; i < 3; ++i) {
    const Text& a = labels[i];
    const Text& b = labels[(i + 1) % 3];
    const double reach = 3.5 * static_cast<double>(a.text.size() + b.text.size());
    EXPECT_TRUE(std::abs(a.centre.x - b.centre.x) >= reach ||
                std::abs(a.centre.y - b.centre.y) >= 14);
  }
}

TEST(Chart, RoofsStayInsideThePlotWhenZoomed) {
  const DrawList list =
      lay_out({.roofs = sample_roofs()}, {.viewport = Viewport{{0, 1}, {10.5, 11.2}}}).list;
  const Bounds room{list.plot.left - 0.01, list.plot.top - 0.01, list.plot.right + 0.01,
                    list.plot.bottom + 0.01};
  int roofs = 0;
  for (const Line& line : list.lines) {
    if (!line.subject) continue;
    ++roofs;
    EXPECT_TRUE(room.contains(line.from) && room.contains(line.to));
  }
  EXPECT_EQ(roofs, 3);  // avx2 f32 and f64, and DRAM.
}

}  // namespace rafter::test
