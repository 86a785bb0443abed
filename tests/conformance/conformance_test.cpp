// Every operation and probe, on every backend of every plugin that Rafter would find.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/kernels/catalogue.h"
#include "core/measure/entry_measurement.h"
#include "core/measure/probe.h"
#include "core/measure/verification.h"
#include "core/model/units.h"
#include "core/run/worker/plugin_library.h"

namespace rafter::test {
namespace {

struct Provided {
  const RafterPlugin* plugin;
  std::string backend;
};

std::ostream& operator<<(std::ostream& stream, const Provided& provided) {
  return stream << provided.backend;
}

std::vector<Provided> all_backends() {
  std::vector<Provided> all;
  for (const auto& path : find_plugins()) {
    const RafterPlugin& plugin = load_plugin(path);
    for (const auto& name : name_array(plugin.backends)) {
      if (name != "library") all.push_back({&plugin, name});  // It has no code but the user's.
    }
  }
  return all;
}

// Sizes of 1, at and beside the edges of vectors, tiles and blocks, primes, and seeded random ones.
std::vector<Shape> awkward_shapes(const Operation& operation) {
  std::mt19937_64 random(1);
  std::vector<Shape> shapes;
  if (operation.family == Family::quantized) {
    // K is counted in blocks here. The widest has more activations than are rounded at once.
    shapes = {{1, 1, 1}, {2, 3, 2},  {3, 4, 3},   {5, 1, 4},   {7, 5, 5},  {16, 8, 6}, {1, 11, 7},
              {9, 2, 8}, {31, 1, 9}, {67, 7, 13}, {811, 1, 2}, {6, 1, 35}, {2, 7, 613}};
    for (Shape& shape : shapes) shape.back() *= operation.format->weights;
    return shapes;
  }
  if (operation.rank == 1) {
    shapes = {{1},   {2},   {3},    {15},   {16},    {17},       {127},
              {128}, {129}, {1021}, {4096}, {65537}, {1'000'003}};
  } else if (operation.rank == 2) {
    shapes = {{1, 1},    {1, 2},      {2, 1},     {300, 2},   {1, 257},   {257, 1},   {64, 64},
              {67, 131}, {523, 1021}, {3, 16384}, {2, 20011}, {2, 20012}, {1024, 272}};
  } else if (operation.rank == 4) {
    shapes = {{1, 1, 1, 1}, {3, 2, 3, 5}, {7, 64, 128, 32}, {257, 16, 16, 16}, {2, 131, 67, 277}};
  } else {
    shapes = {{1, 1, 1},    {2, 3, 5},       {1, 257, 31},  {257, 1, 31},   {31, 33, 1},
              {5, 7, 1031}, {128, 128, 128}, {13, 1201, 9}, {256, 384, 40}, {131, 293, 277}};
  }
  for (int i = 0; i < 16; ++i) {
    for (auto& extent : shapes.emplace_back(operation.rank))
      extent = 1 + (random() % (operation.rank == 1 ? 5000 : 70));
  }
#ifdef RAFTER_MOST_POINTS
  // An emulator takes minutes over the references of the large ones.
  std::erase_if(shapes, [](const Shape& shape) {
    return std::reduce(shape.begin(), shape.end(), 1.0, std::multiplies()) > RAFTER_MOST_POINTS;
  });
#endif
  return shapes;
}

class Conformance : public testing::TestWithParam<Provided> {
 protected:
  void SetUp() override {
    try {
      offer_ = list_devices(plugin(), GetParam().backend).at(0);
    } catch (const Error& error) {
      ASSERT_EQ(error.fault(), Fault::unavailable) << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  static const RafterPlugin& plugin() { return *GetParam().plugin; }
  [[nodiscard]] const DeviceOffer& offer() const { return offer_; }

  // A software device is slow to compile. The shader backends share their source, so there vulkan
  // runs every shape, and the others a part.
  [[nodiscard]] std::size_t stride(const Variant& variant) const {
    if (!offer_.device.software || GetParam().backend == "vulkan") return 1;
    return variant.dtype == "f32" ? 3 : 7;
  }

  // One thread, and an odd number where the machine allows.
  [[nodiscard]] std::vector<SessionConfig> configs() const {
    if (!offer_.max_threads) return {{GetParam().backend}};
    std::vector<SessionConfig> all{{GetParam().backend, 0, 1}};
    if (offer_.max_threads > 1U)
      all.push_back({GetParam().backend, 0, std::min(*offer_.max_threads, 3U)});
    return all;
  }

  static std::vector<Variant> variants(const SessionConfig& config, std::string_view op) {
    auto found = describe(plugin(), config).variants;
    std::erase_if(found, [&](const Variant& variant) { return !variant.op.starts_with(op); });
    return found;
  }

  static void expect_right(const Session& session, const Variant& variant, const Shape& shape) {
    const Problem problem =
        find_operation(variant.op).problem(shape, from_name<DType>(variant.dtype).value());
    const Workload workload(session, variant, problem);
    // The second call finds the first one's result, and whatever state it left.
    for (const int call : {1, 2}) {
      workload.kernel().run(1);
      EXPECT_EQ(verify(workload, problem).fault.value_or(""), "")
          << variant.op << " " << variant.dtype << " " << format_shape(shape) << ", call " << call;
      if (problem.buffers.back().fill == Fill::random) break;  // It works in place.
    }
  }

 private:
  DeviceOffer offer_;
};

TEST_P(Conformance, EveryOperationIsRightAtAwkwardSizes) {
  for (const SessionConfig& config : configs()) {
    const Session session(plugin(), config);
    for (const Operation& operation : catalogue()) {
      const auto found = variants(config, operation.name);
      // Another's library has the operations that it has.
      EXPECT_TRUE(std::ranges::count(found, "f32", &Variant::dtype) > 0 ||
                  operation.family != Family::dense ||
                  variants(config, "").at(0).provider != "rafter")
          << operation.name;
      for (const Variant& variant : found) {
        const auto shapes = awkward_shapes(operation);
        for (std::size_t i = 0; i < shapes.size(); i += stride(variant))
          expect_right(session, variant, shapes[i]);
      }
    }
  }
}

TEST_P(Conformance, InputsFarPastTheCachesAreRight) {
  const SessionConfig config = configs().back();
  std::uint64_t caches = 0;
  for (const Level& level : describe(plugin(), config).levels)
    caches += level.id == RAFTER_LEVEL_DRAM ? 0 : level.bytes;
  const Session session(plugin(), config);
  for (const Operation& operation : catalogue()) {
    const auto found = variants(config, operation.name);
    if (operation.rank > 2 || found.empty()) continue;
    expect_right(
        session, found[0],
        operation.rank == 1 ? Shape{(caches / 4) + 77} : Shape{(caches / 4 / 1021) + 3, 1021});
  }
}

TEST_P(Conformance, ProbesDoTheWorkThatTheyDeclare) {
  const bool has_roofs = std::ranges::count(offer().roof_backends, GetParam().backend) > 0;
  for (const SessionConfig& config : configs()) {
    const Session session(plugin(), config);
    const auto probes = variants(config, "probe_");
    EXPECT_EQ(!probes.empty(), has_roofs);
    for (const Variant& probe : probes) {
      std::uint64_t rounds = 1;
      if (probe.op != kPeakProbe) {
        EXPECT_NO_THROW(check_memory_probe(session, probe, config.threads.value_or(1)));
      } else if (const double rate = probe_compute(session, probe, rounds); probe.peak) {
        // A real clock runs a few percent off its nominal value.
        EXPECT_LE(rate, 1.05 * *probe.peak) << probe.name;
      }
    }
  }
}

TEST_P(Conformance, AnEntryHasItsSamplesHotAndCold) {
  const SessionConfig config = configs().back();
  for (const Cache cache : {Cache::hot, Cache::cold}) {
    const Entry entry = measure_entry(
        plugin(), {config, variants(config, "triad").at(0), {.size = {5000}, .cache = cache}},
        {.warmup_ns = 0, .least_ns = 0, .budget_ns = 20e6});
    EXPECT_EQ(entry.status, Status::ok);
    ASSERT_FALSE(entry.samples_ns.empty());
    EXPECT_GE(entry.latency_ns, std::ranges::min(entry.samples_ns));
    EXPECT_LE(entry.latency_ns, std::ranges::max(entry.samples_ns));
    if (cache == Cache::cold) {
      EXPECT_EQ(entry.iterations, entry.samples_ns.size());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, Conformance, testing::ValuesIn(all_backends()),
                         [](const auto& test) { return test.param.backend; });

}  // namespace
}  // namespace rafter::test
