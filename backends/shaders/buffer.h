#pragma once

#include "backends/shaders/device.h"
#include "backends/support/plugin.h"

#include "core/model/rounding.h"

namespace rafter::shaders {

// A device's memory with transfers of any bytes, where the device moves only whole words.
class Buffer final : public RafterBuffer {
 public:
  // A kernel may load the whole of a pack that the buffer ends in.
  Buffer(Device& device, std::uint64_t bytes);

  void write(std::uint64_t offset, const void* from, std::uint64_t bytes) override;
  void read(std::uint64_t offset, void* to, std::uint64_t bytes) override;
  void copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) override;
  void transfer(std::uint64_t bytes, RafterDirection direction) override;

  [[nodiscard]] Memory* memory() const { return memory_.get(); }

 private:
  std::unique_ptr<Memory> memory_;
};

// The range of a buffer argument, as whole units of `unit_bytes`.
Range range_of(const plugin::Arguments& in, std::uint32_t i, std::uint64_t unit_bytes);

// Throws an unavailable Error if `what` needs more bytes than the device's limit.
void require_within(const Adapter& adapter, const std::string& what, std::uint64_t bytes,
                    std::uint64_t limit);

}  // namespace rafter::shaders
