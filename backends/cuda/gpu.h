#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cuda/driver.h"

namespace rafter::cuda {

// A device's fixed facts, which need no context.
struct Gpu {
  CUdevice handle = 0;
  std::string name, uuid, bus_id;
  int capability = 0;  // 90 for 9.0.
  unsigned multiprocessors = 0;
  double highest_clock_hz = 0;
  double memory_clock_hz = 0;
  int memory_bus_bits = 0;
  std::uint64_t l1_bytes = 0;  // Of one SM: the part that can also be shared memory.
  std::uint64_t l2_bytes = 0;
  std::uint64_t memory_bytes = 0;
};

const std::vector<Gpu>& gpus();

// A theoretical rate at the highest clock. Its value is 0 where the chip's figure is not known.
struct Peak {
  double value = 0;
  std::string basis;
};

// Of a roof by its name: "f32", "tensor_f16", "l1", "l2", "dram".
Peak theoretical_peak(const Gpu& gpu, std::string_view roof);

// Other chips only emulate f64 matrix instructions.
bool has_f64_tensor_cores(const Gpu& gpu);

}  // namespace rafter::cuda
