#pragma once

// What Vulkan, wgpu and a browser each provide, so that one session can run shaders on all of them.

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "backends/shaders/shader.h"
#include "core/model/error.h"

namespace rafter::shaders {

struct Limits {
  std::uint64_t buffer_bytes = 0;
  std::uint64_t storage_bytes = 0, uniform_bytes = 0;  // Of one binding.
  std::uint32_t shared_bytes = 0;
  std::uint32_t threads = 0;  // In a workgroup.
  Extents grid{};
};

// A device, as far as it is known without opening it.
struct Adapter {
  std::string name, driver, uuid;
  std::uint32_t vendor_id = 0, device_id = 0;
  std::uint64_t memory_bytes = 0;
  bool software = false;
  bool own_memory = false;
  bool f16 = false, f64 = false;
  Limits limits;
};

// Devices are listed in this order: discrete GPUs, other GPUs, then software.
inline int rank(const Adapter& adapter) {
  return adapter.software ? 2 : adapter.own_memory ? 0 : 1;
}

// A browser does not tell the size of a device's memory.
inline std::uint64_t usable_bytes(const Adapter& adapter) {
  return adapter.memory_bytes != 0 ? adapter.memory_bytes : adapter.limits.buffer_bytes;
}

inline Error out_of_memory() {
  return {Fault::unavailable, "the device is out of memory",
          "Choose a smaller size, or stop what else uses the device."};
}

inline Error device_lost(const std::string& detail) {
  return {Fault::failed, "the device was lost" + (detail.empty() ? "" : ": " + detail),
          "That happens when a shader goes past the end of a buffer, or runs for seconds."};
}

// A buffer in the device's memory. Offsets and lengths are multiples of kWordBytes.
struct Memory {
  virtual ~Memory() = default;
  virtual void write(std::uint64_t offset, std::span<const std::byte> from) = 0;
  virtual void read(std::uint64_t offset, std::span<std::byte> to) = 0;
  virtual void copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) = 0;
  // As RafterPlugin::transfer.
  virtual void transfer(std::uint64_t bytes, RafterDirection direction) = 0;
};
inline constexpr std::uint64_t kWordBytes = 4;

struct Range {
  Memory* memory;
  std::uint64_t offset, bytes;
};

// A pipeline with its arguments. It must not outlive the pipeline or their memory.
struct Dispatch {
  virtual ~Dispatch() = default;
};

struct Pipeline {
  virtual ~Pipeline() = default;
  // `ranges` are for the shader's bindings, in order. `pushed` is its push constants.
  virtual std::unique_ptr<Dispatch> bind(std::span<const Range> ranges, Extents grid,
                                         std::span<const std::byte> pushed) = 0;
};

class Device {
 public:
  explicit Device(Adapter adapter) : adapter_(std::move(adapter)) {}
  virtual ~Device() = default;

  [[nodiscard]] const Adapter& adapter() const { return adapter_; }

  virtual std::unique_ptr<Memory> allocate(std::uint64_t bytes) = 0;
  // A built-in kernel, in the language that this device takes.
  virtual Shader translate(const Kernel& kernel) = 0;
  // A user's file. This and compile() throw a usage Error if the shader is at fault.
  virtual Shader load(const RafterCode& code) = 0;
  virtual std::unique_ptr<Pipeline> compile(const Shader& shader) = 0;
  // Runs all of `dispatches` `repeats` times, each waiting for the one before, in one submission.
  virtual double time_ns(std::span<Dispatch* const> dispatches, std::uint64_t repeats) = 0;

  // Compiled once for the life of the device.
  Pipeline& pipeline(const Kernel& kernel) try {
    auto& known = pipelines_[kernel];
    if (!known) known = compile(translate(kernel));
    return *known;
  } catch (const Error& error) {
    // It is not the user's shader.
    if (error.fault() == Fault::usage) throw Error(Fault::failed, error.what());
    throw;
  }

 private:
  Adapter adapter_;
  std::map<Kernel, std::unique_ptr<Pipeline>> pipelines_;
};

}  // namespace rafter::shaders
