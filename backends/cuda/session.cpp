#include "backends/cuda/session.h"

#include <algorithm>
#include <utility>

#include "backends/cuda/management.h"

namespace rafter::cuda {
namespace {

class DeviceBuffer final : public RafterBuffer {
 public:
  DeviceBuffer(std::uint64_t bytes, Context& context) : memory_(bytes), context_(&context) {
    address = memory_.address();
  }

  void write(std::uint64_t offset, const void* from, std::uint64_t bytes) override {
    check(driver().cuMemcpyHtoD(address + offset, from, bytes));
  }
  void read(std::uint64_t offset, void* to, std::uint64_t bytes) override {
    check(driver().cuMemcpyDtoH(to, address + offset, bytes));
  }
  void copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) override {
    check(driver().cuMemcpyDtoD(address + to, address + from, bytes));
  }
  void transfer(std::uint64_t bytes, RafterDirection direction) override {
    // Pieces this long run at the bus's full rate, and spare the host from locking gigabytes.
    constexpr std::uint64_t kPieceBytes = 256 << 20;
    void* host = context_->pinned(std::min(bytes, kPieceBytes));
    for (std::uint64_t done = 0; done < bytes; done += kPieceBytes) {
      const std::uint64_t piece = std::min(bytes - done, kPieceBytes);
      // With page-locked memory, both return only when the copy is complete.
      direction == RAFTER_TO_DEVICE ? write(done, host, piece) : read(done, host, piece);
    }
  }

 private:
  DeviceMemory memory_;
  Context* context_;
};

class DeviceKernel final : public RafterKernel {
 public:
  DeviceKernel(Call call, Context& context) : call_(std::move(call)), context_(&context) {
    operations = call_.operations;
  }

  double run(std::uint64_t calls) override {
    return context_->time_ns(call_.launch, calls, !std::exchange(call_.loads_lazily, false));
  }

 private:
  Call call_;
  Context* context_;
};

class DeviceSession final : public RafterSession {
 public:
  DeviceSession(const Gpu& gpu, std::vector<Recipe> recipes)
      : context_(&Context::of(gpu)), recipes_(std::move(recipes)) {}

  std::unique_ptr<RafterBuffer> allocate(std::uint64_t bytes) override {
    return std::make_unique<DeviceBuffer>(bytes, *context_);
  }

  std::unique_ptr<RafterKernel> prepare(std::uint32_t variant,
                                        const plugin::Arguments& arguments) override {
    return std::make_unique<DeviceKernel>(recipes_.at(variant).bind(arguments, *context_),
                                          *context_);
  }

  void evict() override {
    if (!eviction_) eviction_ = make_eviction(*context_);
    eviction_();
  }

  void conditions(RafterConditions& conditions) override {
    conditions.clock_hz = context_->clock_hz();
    throttling(context_->gpu().bus_id)
        .copy(conditions.throttling, sizeof conditions.throttling - 1);
  }

 private:
  Context* context_;
  std::vector<Recipe> recipes_;
  Launch eviction_;
};

}  // namespace

std::unique_ptr<RafterSession> make_session(const Gpu& gpu, std::vector<Recipe> recipes) {
  return std::make_unique<DeviceSession>(gpu, std::move(recipes));
}

}  // namespace rafter::cuda
