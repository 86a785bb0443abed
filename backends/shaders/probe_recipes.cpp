#include <algorithm>
#include <bit>
#include <numeric>

#include "backends/shaders/launch.h"
#include "backends/shaders/source.h"

namespace rafter::shaders {
namespace {

using plugin::Arguments;

constexpr std::uint64_t kPackBytes = 16;

template <class T>
double sum_of(const Range& range) {
  std::vector<T> values(range.bytes / sizeof(T));
  range.memory->read(range.offset, std::as_writable_bytes(std::span(values)));
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// A probe's total is an f64, which WGSL lacks, so the host adds to it.
void add_to(const Range& total, double amount) {
  const double sum = sum_of<double>({total.memory, total.offset, sizeof sum}) + amount;
  total.memory->write(total.offset, std::as_bytes(std::span(&sum, 1)));
}

void bind_peak(const Number& number, const Arguments& in, Launch& launch) {
  const Range counts = add_peak(number, in.count(0), launch);
  launch.finish = [=, total = range_of(in, 1, 1)](std::uint64_t calls) {
    const double sum = number.real == "f64" ? sum_of<double>(counts) : sum_of<float>(counts);
    add_to(total, sum * static_cast<double>(calls));
  };
}

struct Stream {
  std::string pattern;  // As kernels/stream.wgsl names it.
  std::uint64_t depth;  // The packs of a thread.
  std::uint64_t bytes;  // Of each array.
  std::vector<Range> arrays;
  std::uint64_t passes = 1;  // Within each dispatch.
  double s = 1;
};

// Adds a dispatch for each part of the arrays that a binding can hold. Returns where a read leaves
// its sums.
std::vector<Range> add_stream(const Stream& stream, Launch& launch) {
  const bool in_place = stream.pattern == "UPDATE" || stream.pattern == "AXPY";
  const Kernel kernel =
      specialise("stream.wgsl", numbers_of({}).front(),
                 {{stream.pattern, 1}, {"IN_PLACE", in_place}, {"DEPTH", stream.depth}});
  constexpr std::uint64_t kOffsetBytes = 256;
  const std::uint64_t most = launch.adapter().limits.storage_bytes / kOffsetBytes * kOffsetBytes;
  std::vector<Range> sums;
  for (std::uint64_t done = 0; done < stream.bytes; done += most) {
    const std::uint64_t bytes = std::min(most, stream.bytes - done);
    const std::uint64_t chunks = divide_up(bytes, kPackBytes * stream.depth * kThreads);
    const Sizes sizes{.columns = bytes / sizeof(float),
                      .lanes = chunks,
                      .groups = chunks * stream.passes,
                      .s = stream.s};
    std::vector<Range> ranges = stream.arrays;
    for (Range& range : ranges) range = {range.memory, range.offset + done, bytes};
    if (stream.pattern == "READ")
      ranges.push_back(sums.emplace_back(launch.workspace(sizes.groups * sizeof(float))));
    launch.add(kernel, sizes, ranges);
  }
  return sums;
}

// In a cache, a pass is too short for a dispatch of its own.
void bind_stream(const std::string& pattern, std::uint64_t depth, bool cached, const Arguments& in,
                 Launch& launch) {
  constexpr std::uint32_t kFirstArray = 5;
  Stream stream{pattern, depth, in.count(0) * sizeof(float), {}, 1, in.real(4)};
  auto& arrays = stream.arrays;
  for (std::uint32_t i = kFirstArray; i < in.size(); ++i) arrays.push_back(range_of(in, i, 1));
  const Range last = arrays.back();
  // WebGPU cannot bind one range twice for writing.
  if (pattern == "TRIAD" && last.memory == arrays[0].memory && last.offset == arrays[0].offset)
    stream.pattern = "AXPY";
  if (stream.pattern == "READ" || stream.pattern == "AXPY") arrays.pop_back();
  // Passes in place must not overlap.
  const bool together = cached && stream.pattern != "UPDATE" && stream.pattern != "AXPY";
  (together ? stream.passes : launch.passes) = in.count(3);

  const std::vector<Range> sums = add_stream(stream, launch);
  if (sums.empty()) return;
  launch.finish = [=, passes = static_cast<double>(stream.passes)](std::uint64_t calls) {
    double sum = 0;
    for (const Range& range : sums) sum += sum_of<float>(range);
    add_to(last, sum / passes * static_cast<double>(calls));
  };
}

}  // namespace

// The number of multiprocessors is not known, so a round adds workgroups and not steps.
Range add_peak(const Number& number, std::uint64_t rounds, Launch& launch) {
  // Each of eight chains starts at 8 or less, and f16 counts exactly up to 2048.
  constexpr std::uint64_t kChains = 8;
  constexpr std::uint64_t kRise = 2040;
  constexpr std::uint64_t kGroupsInRound = 16;
  const std::uint64_t depth = launch.adapter().software ? 30 : 120;
  const Sizes sizes{.steps = kRise / depth, .groups = kGroupsInRound * rounds};
  const Range counts = launch.workspace(sizes.groups * number.real_bytes());
  launch.add(specialise("peak.wgsl", number, {{"DEPTH", depth}}), sizes, {counts});
  launch.operations = static_cast<double>(2 * kChains * kRise * kThreads * sizes.groups);
  return counts;
}

std::vector<Recipe> probe_recipes(const Adapter& adapter) {
  std::vector<Recipe> recipes;
  for (const Number& number : numbers_of(adapter)) {
    recipes.push_back({"probe_peak", number.name, "fma", number.name, revision_of("peak.wgsl"),
                       std::bind_front(bind_peak, number)});
  }
  const auto add = [&](const char* op, const char* pattern, std::uint64_t depth, bool cached) {
    recipes.push_back(
        {op, "f32",
         fmt::format("{} bytes a thread{}", depth * kPackBytes, cached ? ", past L1" : ""), "",
         revision_of("stream.wgsl"), std::bind_front(bind_stream, pattern, depth, cached),
         cached ? RAFTER_LEVEL_L2 : RAFTER_LEVEL_DRAM});
  };
  for (const bool cached : {true, false}) {
    if (cached && adapter.software) continue;
    add("probe_read", "READ", cached || adapter.software ? 16 : 4, cached);
    const std::uint64_t depth = cached || adapter.software ? 4 : 1;
    add("probe_copy", "COPY", depth, cached);
    add("probe_triad", "TRIAD", depth, cached);
    add("probe_update", "UPDATE", depth, cached);
  }
  return recipes;
}

std::function<void()> make_eviction(Device& device) {
  // The caches' sizes are not reported. This is four times the largest that a GPU has.
  constexpr std::uint64_t kMostBytes = 512 << 20;
  const Adapter& adapter = device.adapter();
  const std::uint64_t bytes = std::min(kMostBytes, std::bit_floor(usable_bytes(adapter) / 8));
  const auto launch = std::make_shared<Launch>(device);
  const Range other = launch->workspace(bytes);
  if (adapter.software) {
    // A CPU copies many times faster than it runs shaders. Until written, its pages are all one.
    other.memory->copy(0, bytes / 2, bytes / 2);
    return [owner = launch, other] { other.memory->copy(other.bytes / 2, 0, other.bytes / 2); };
  }
  add_stream({"READ", 4, bytes, {other}}, *launch);
  return [launch] { launch->run(1); };
}

}  // namespace rafter::shaders
