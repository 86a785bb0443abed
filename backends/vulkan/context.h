#pragma once

#include <functional>
#include <memory>

#include "backends/vulkan/instance.h"

namespace rafter::vulkan {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

// A buffer with memory of its own.
struct Allocation {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  std::uint64_t bytes = 0;
  std::byte* mapped = nullptr;  // If it is on the host.
};

// An open device and its queue, which last as long as the process.
class Context {
 public:
  explicit Context(const Gpu& gpu);

  [[nodiscard]] const Gpu& gpu() const { return *gpu_; }
  [[nodiscard]] VkDevice device() const { return device_; }

  template <class Handle, class Info>
  [[nodiscard]] Owned<Handle> create(
      VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
      void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) const {
    Handle handle = nullptr;
    check(make(device_, &info, nullptr, &handle));
    return own(handle, destroy);
  }

  template <class Handle>
  [[nodiscard]] Owned<Handle> own(Handle handle,
                                  void (*destroy)(VkDevice, Handle,
                                                  const VkAllocationCallbacks*)) const {
    return {handle, [device = device_, destroy](Handle own) { destroy(device, own, nullptr); }};
  }

  enum class Place : std::uint8_t { device, host };
  [[nodiscard]] Allocation allocate(std::uint64_t bytes, Place place) const;

  // Runs what `record` records, after all earlier work, and waits for it.
  void submit(const std::function<void(VkCommandBuffer)>& record) const;
  // The same, and gives its time on the device.
  [[nodiscard]] double time_ns(const std::function<void(VkCommandBuffer)>& record) const;

 private:
  const Gpu* gpu_;
  VkDevice device_ = nullptr;
  VkQueue queue_ = nullptr;
  VkCommandBuffer commands_ = nullptr;
  VkQueryPool timestamps_ = nullptr;
};

// Later commands wait for the dispatches so far, and see what they wrote.
void wait_for_dispatches(VkCommandBuffer commands);

}  // namespace rafter::vulkan
