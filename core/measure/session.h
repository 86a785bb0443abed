#pragma once

// Owners of a plugin's handles. Buffers and kernels must not outlive their session.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/kernels/operation.h"
#include "core/measure/backend.h"

namespace rafter {

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

struct Conditions {
  std::optional<double> clock_hz;
  std::optional<std::string> throttling;
};

class Session {
 public:
  Session(const RafterPlugin& plugin, const SessionConfig& config);

  void evict() const;
  [[nodiscard]] Conditions conditions() const;

  [[nodiscard]] bool on_cpu() const { return on_cpu_; }
  [[nodiscard]] const RafterPlugin& plugin() const { return *plugin_; }
  [[nodiscard]] RafterSession* handle() const { return handle_.get(); }

 private:
  const RafterPlugin* plugin_;
  bool on_cpu_;
  Owned<RafterSession> handle_;
};

class Buffer {
 public:
  Buffer(const Session& session, std::uint64_t bytes);

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  // The time to move its first bytes to or from the host, which leaves them undefined.
  [[nodiscard]] double transfer(std::uint64_t bytes, RafterDirection direction) const;
  // Repeats `tile` over a range. Only the first copy crosses to the device.
  void fill(std::uint64_t offset, std::uint64_t bytes, std::span<const std::byte> tile) const;

  [[nodiscard]] RafterBuffer* handle() const { return handle_.get(); }

 private:
  const RafterPlugin* plugin_;
  Owned<RafterBuffer> handle_;
};

struct BufferArgument {
  RafterBuffer* buffer;
  std::uint64_t offset;
  std::uint64_t bytes = 0;
};

class Kernel {
 public:
  Kernel(const Session& session, const Variant& variant, std::span<const Scalar> scalars,
         std::span<const BufferArgument> buffers, const CallForm& form = {});

  // The calls' time on the device. Throws if the wall clock shows that it cannot be true.
  double run(std::uint64_t calls) const;  // NOLINT(modernize-use-nodiscard): also run for effect.

  // The work that a compute probe declares for one call.
  [[nodiscard]] double operations() const { return operations_; }

 private:
  const RafterPlugin* plugin_;
  double operations_ = 0;
  Owned<RafterKernel> handle_;
};

}  // namespace rafter
