#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>

#include "backends/cuda/gpu.h"

namespace rafter::cuda {

// Compiled kernels, embedded by the build.
struct Image {
  const unsigned char* fatbin;
  const char* revision;  // The hash of its source, and its compiler and options.
};
extern const Image kTimingImage, kPeakImage, kTensorPeakImage, kStreamImage, kLevel1Image,
    kRowsImage, kTilesImage, kGemmImage;

class DeviceMemory {
 public:
  explicit DeviceMemory(std::uint64_t bytes);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  [[nodiscard]] CUdeviceptr address() const { return address_; }
  template <class T = void>
  [[nodiscard]] T* pointer(std::uint64_t offset = 0) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a device's address is only a number here.
    return reinterpret_cast<T*>(address_ + offset);
  }

 private:
  CUdeviceptr address_ = 0;
};

// Queues one call on the default stream, where all work goes.
using Launch = std::function<void()>;

// The arguments' types must be exactly the kernel's.
template <class... Arguments>
Launch make_launch(CUfunction function, std::uint64_t blocks, unsigned threads,
                   Arguments... arguments) {
  return [=, launch = driver().cuLaunchKernel]() mutable {
    std::array<void*, sizeof...(Arguments)> pointers{static_cast<void*>(&arguments)...};
    check(launch(function, static_cast<unsigned>(blocks), 1, 1, threads, 1, 1, 0, nullptr,
                 pointers.data(), nullptr));
  };
}

// A device's primary context and what is loaded into it. Making one is slow, so it lasts as long as
// the process, whose end frees it.
class Context {
 public:
  // Makes it current.
  static Context& of(const Gpu& gpu);
  explicit Context(const Gpu& gpu);

  [[nodiscard]] const Gpu& gpu() const { return *gpu_; }
  CUfunction function(const Image& image, const std::string& name);
  // The blocks of a kernel that the whole GPU holds at once.
  [[nodiscard]] std::uint64_t resident_blocks(CUfunction function, unsigned threads) const;

  // The device's time for `calls` launches. Unless `held` is false, the stream waits until they are
  // all queued, which keeps the host's delays out.
  double time_ns(const Launch& launch, std::uint64_t calls, bool held);
  // Where a kernel may report the clock that it ran at.
  [[nodiscard]] double* clock_slot() const { return &shared_->clock_hz; }
  // What the last timed kernel reported, or else the clock now.
  double clock_hz();

 private:
  // In host memory that the device can reach.
  struct Shared {
    volatile unsigned released;
    double clock_hz;
  };

  const Gpu* gpu_;
  CUcontext handle_ = nullptr;
  std::map<const Image*, CUmodule> modules_;
  CUevent start_ = nullptr, stop_ = nullptr;
  Shared* shared_ = nullptr;
};

}  // namespace rafter::cuda
