#pragma once

#include <functional>

#include "backends/shaders/buffer.h"

namespace rafter::shaders {

// The uniform block of every built-in kernel, as in kernels/prelude.wgsl.
struct Sizes {
  std::uint64_t rows = 1, columns = 1, depth = 1;
  std::uint64_t lanes = 1;   // The threads that share a row.
  std::uint64_t steps = 1;   // The turns of its main loops.
  std::uint64_t groups = 1;  // The workgroups to dispatch.
  double s = 1, t = 1;
};

// The dispatches that make one call, and the memory that only they use.
class Launch final : public RafterKernel {
 public:
  explicit Launch(Device& device) : device_(&device) {}

  [[nodiscard]] const Adapter& adapter() const { return device_->adapter(); }

  Range workspace(std::uint64_t bytes);
  Range constants(std::span<const std::byte> bytes);

  // `ranges` are for the kernel's bindings from 1 on.
  void add(const Kernel& kernel, const Sizes& sizes, std::vector<Range> ranges);
  void add(std::unique_ptr<Dispatch> dispatch);

  // Wakes the device first.
  double run(std::uint64_t calls) override;
  double run_as_it_is(std::uint64_t calls);

  std::uint64_t passes = 1;                         // How often a call makes its dispatches.
  std::function<void(std::uint64_t calls)> finish;  // The host's part, which is not timed.

 private:
  Device* device_;
  std::vector<Buffer> workspaces_;
  std::vector<std::unique_ptr<Dispatch>> dispatches_;
};

// A variant, and how to bind it to its arguments.
struct Recipe {
  std::string op, dtype, name, roof, revision;
  std::function<void(const plugin::Arguments&, Launch&)> bind;
  std::uint32_t levels = 0;
};

std::vector<Recipe> kernel_recipes(const Adapter& adapter);
std::vector<Recipe> probe_recipes(const Adapter& adapter);

// A function that goes through enough other data to drive everything out of the caches.
std::function<void()> make_eviction(Device& device);

// A type of the catalogue. f16 is only stored: its arithmetic is in f32.
struct Number {
  std::string name, real;
  std::uint64_t bytes;

  [[nodiscard]] std::uint64_t real_bytes() const { return std::max<std::uint64_t>(bytes, 4); }
};

// f32 first, then the others that the device has.
std::vector<Number> numbers_of(const Adapter& adapter);

// Adds the compute probe's dispatch, and returns where its workgroups leave their counts.
Range add_peak(const Number& number, std::uint64_t rounds, Launch& launch);

// Every device runs workgroups of this size.
inline constexpr std::uint64_t kThreads = 256;

// WIDE and THREADS are 1 and kThreads unless `constants` has them.
Kernel specialise(const std::string& file, const Number& number, Constants constants);

}  // namespace rafter::shaders
