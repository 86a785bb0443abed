#include "backends/shaders/launch.h"

#include <algorithm>
#include <cstring>

#include "backends/shaders/wake.h"

namespace rafter::shaders {
namespace {

// Keeps a command buffer small, and is still far more than its start and end cost.
constexpr std::uint64_t kMostDispatches = 2048;

// llvmpipe leaves every loop, with no error, once a thread has made 65,535 turns in all. A kernel
// has at most three loops of `steps`, and a few short ones.
constexpr std::uint64_t kMostLlvmpipeSteps = 21'800;

std::vector<std::byte> packed(const Sizes& sizes, bool doubles) {
  std::vector<std::byte> bytes(48);
  std::size_t at = 0;
  const auto put = [&](auto value) {
    std::memcpy(&bytes[at], &value, sizeof value);
    at += sizeof value;
  };
  for (const std::uint64_t count :
       {sizes.rows, sizes.columns, sizes.depth, sizes.lanes, sizes.steps, sizes.groups})
    put(static_cast<std::uint32_t>(count));
  for (const double real : {sizes.s, sizes.t}) doubles ? put(real) : put(static_cast<float>(real));
  return bytes;
}

}  // namespace

Range Launch::workspace(std::uint64_t bytes) {
  return {workspaces_.emplace_back(*device_, bytes).memory(), 0, bytes};
}

Range Launch::constants(std::span<const std::byte> bytes) {
  const Range range = workspace(bytes.size());
  range.memory->write(0, bytes);
  return range;
}

void Launch::add(const Kernel& kernel, const Sizes& sizes, std::vector<Range> ranges) {
  // A binding is under 4 GiB, so this also keeps every size and index within 32 bits.
  for (const Range& range : ranges)
    require_within(adapter(), "a binding", range.bytes, adapter().limits.storage_bytes);
  if (sizes.steps > kMostLlvmpipeSteps && adapter().name.starts_with("llvmpipe")) {
    throw Error(Fault::unavailable,
                fmt::format("this size needs {} turns of a loop, and llvmpipe cuts loops short",
                            sizes.steps),
                "Choose shorter rows.");
  }
  const std::uint64_t grid_rows = divide_up(sizes.groups, adapter().limits.grid[0]);
  const Extents grid{static_cast<std::uint32_t>(divide_up(sizes.groups, grid_rows)),
                     static_cast<std::uint32_t>(grid_rows), 1};
  ranges.insert(ranges.begin(), constants(packed(sizes, kernel.types.at("Real") == "f64")));
  add(device_->pipeline(kernel).bind(ranges, grid, {}));
}

void Launch::add(std::unique_ptr<Dispatch> dispatch) { dispatches_.push_back(std::move(dispatch)); }

double Launch::run(std::uint64_t calls) {
  wake(*device_);
  return run_as_it_is(calls);
}

double Launch::run_as_it_is(std::uint64_t calls) {
  std::vector<Dispatch*> all(dispatches_.size());
  std::ranges::transform(dispatches_, all.begin(), [](auto& own) { return own.get(); });
  const std::uint64_t most = divide_up(kMostDispatches, all.size());
  double total_ns = 0;
  for (std::uint64_t done = 0; done < calls * passes; done += most)
    total_ns += device_->time_ns(all, std::min(most, (calls * passes) - done));
  if (finish) finish(calls);
  return total_ns;
}

std::vector<Number> numbers_of(const Adapter& adapter) {
  std::vector<Number> numbers{{"f32", "f32", 4}};
  if (adapter.f64) numbers.push_back({"f64", "f64", 8});
  if (adapter.f16) numbers.push_back({"f16", "f32", 2});
  return numbers;
}

Kernel specialise(const std::string& file, const Number& number, Constants constants) {
  constants.insert({{"WIDE", 1}, {"THREADS", kThreads}});
  return {file, {{"Element", number.name}, {"Real", number.real}}, std::move(constants)};
}

}  // namespace rafter::shaders
