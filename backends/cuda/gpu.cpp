#include "backends/cuda/gpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backends/support/uuid.h"

namespace rafter::cuda {
namespace {

Gpu inspect(int ordinal) {
  const Driver& cu = driver();
  Gpu gpu;
  check(cu.cuDeviceGet(&gpu.handle, ordinal));
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(cu.cuDeviceGetAttribute(&value, which, gpu.handle));
    return value;
  };
  const auto text = [&](auto function) {
    std::array<char, 256> buffer{};
    check(function(buffer.data(), buffer.size() - 1, gpu.handle));
    return std::string(buffer.data());
  };
  gpu.name = text(cu.cuDeviceGetName);
  gpu.bus_id = text(cu.cuDeviceGetPCIBusId);

  CUuuid uuid{};
  check(cu.cuDeviceGetUuid(&uuid, gpu.handle));
  gpu.uuid = plugin::uuid_text(std::span(uuid.bytes));

  gpu.capability = (10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                   attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  gpu.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  gpu.highest_clock_hz = 1e3 * attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  gpu.memory_clock_hz = 1e3 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  gpu.memory_bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  gpu.l1_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  gpu.l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  std::size_t total = 0;
  check(cu.cuDeviceTotalMem(&total, gpu.handle));
  gpu.memory_bytes = total;
  return gpu;
}

// Operations or bytes for one SM in one clock, from the throughput table of the CUDA programming
// guide and the architecture white papers. 0 where products of one capability differ.
constexpr std::array kCapabilities{75, 80, 86, 89, 90};
struct PerClock {
  std::string_view roof;
  std::array<int, kCapabilities.size()> by_capability;
};
constexpr std::array<PerClock, 12> kPerClock{{
    {"f64", {4, 64, 4, 4, 128}},
    {"f32", {128, 128, 256, 256, 256}},
    {"f16", {256, 512, 256, 256, 512}},
    {"bf16", {0, 256, 0, 0, 512}},
    {"tensor_f64", {0, 128, 0, 0, 256}},
    {"tensor_tf32", {0, 1024, 0, 0, 2048}},
    {"tensor_f16", {0, 2048, 0, 0, 4096}},
    {"tensor_bf16", {0, 2048, 0, 0, 4096}},
    {"tensor_fp8", {0, 0, 0, 0, 8192}},
    {"tensor_i8", {2048, 4096, 2048, 2048, 8192}},
    {"l1", {64, 128, 128, 128, 128}},
    // The SM's port. The rate of L2's slices is lower, and depends on a clock that is not reported.
    {"l2", {0, 64, 0, 0, 64}},
}};

}  // namespace

const std::vector<Gpu>& gpus() {
  static const std::vector<Gpu> all = [] {
    int count = 0;
    check(driver().cuDeviceGetCount(&count));
    std::vector<Gpu> found(count);
    for (int ordinal = 0; ordinal < count; ++ordinal) found[ordinal] = inspect(ordinal);
    return found;
  }();
  return all;
}

Peak theoretical_peak(const Gpu& gpu, std::string_view roof) {
  if (roof == "dram") {
    return {
        2 * gpu.memory_clock_hz * gpu.memory_bus_bits / 8,
        fmt::format("{} bits × 2 × {:.0f} MHz", gpu.memory_bus_bits, gpu.memory_clock_hz / 1e6)};
  }
  const auto* row = std::ranges::find(kPerClock, roof, &PerClock::roof);
  const auto* column = std::ranges::find(kCapabilities, gpu.capability);
  if (row == kPerClock.end() || column == kCapabilities.end()) return {};
  const int per_clock = row->by_capability.at(column - kCapabilities.begin());
  if (per_clock == 0) return {};
  return {gpu.highest_clock_hz * per_clock * gpu.multiprocessors,
          fmt::format("{} SMs × {} a clock × {:.0f} MHz{}", gpu.multiprocessors, per_clock,
                      gpu.highest_clock_hz / 1e6, roof == "l2" ? ", at the SMs' ports" : "")};
}

bool has_f64_tensor_cores(const Gpu& gpu) {
  return gpu.capability == 80 || gpu.capability == 90 || gpu.capability == 100;
}

}  // namespace rafter::cuda
