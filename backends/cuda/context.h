#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "backends/cuda/gpu.h"

namespace rafter::cuda {

// Compiled kernels, embedded by the build.
struct Image {
  const unsigned char* fatbin;
  const char* revision;  // The hash of its source, and its compiler and options.
};
extern const Image kTimingImage, kPeakImage, kTensorPeakImage, kStreamImage, kLevel1Image,
    kRowsImage, kTilesImage, kPaddingImage, kGemmNaiveImage, kGemmSharedImage, kGemmRegistersImage,
    kGemmCopyImage, kGemmWarpImage, kGemmWarpgroupImage;

class DeviceMemory {
 public:
  explicit DeviceMemory(std::uint64_t bytes);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  // Memory that starts as zeros.
  static std::shared_ptr<DeviceMemory> cleared(std::uint64_t bytes);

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

// A grid has at most this many blocks along x.
inline constexpr std::uint64_t kMostBlocks = 0x7fffffff;

struct Grid {
  std::uint64_t blocks;
  unsigned threads;
  unsigned blocks_y = 1, threads_y = 1;
  unsigned shared_bytes = 0;
  bool together = false;  // Its blocks wait for each other, so all must be resident.
};

void launch_kernel(CUfunction function, const Grid& grid, void** arguments);

// The arguments' types must be exactly the kernel's.
template <class... Arguments>
Launch make_launch(CUfunction function, const Grid& grid, const Arguments&... arguments) {
  return [function, grid, ... own = arguments]() mutable {
    std::array<void*, sizeof...(Arguments)> pointers{static_cast<void*>(&own)...};
    launch_kernel(function, grid, pointers.data());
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

  // Page-locked memory, which the GPU reaches without staging. It lasts until more is asked for.
  void* pinned(std::uint64_t bytes);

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
  void* pinned_ = nullptr;
  std::uint64_t pinned_bytes_ = 0;
};

}  // namespace rafter::cuda
