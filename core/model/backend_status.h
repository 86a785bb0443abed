#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/device.h"
#include "core/model/report.h"

namespace rafter {

// A device as one backend offers it now.
struct DeviceOffer {
  Device device;
  std::uint64_t usable_bytes = 0;
  // Unset on devices that schedule their own threads.
  std::optional<std::uint32_t> all_threads, max_threads, default_threads;
  std::vector<std::string> roof_backends;  // Those that measure its roofs, the best last.
  bool own_memory = false;                 // Data has to be moved there and back.
};

// A backend's devices, or why it has none.
struct BackendStatus {
  std::string name;
  std::optional<std::string> plugin;  // The library's path.
  std::vector<DeviceOffer> devices;
  std::optional<std::string> reason;
  std::optional<std::string> remedy;

  [[nodiscard]] bool available() const { return !devices.empty(); }
};

struct Machine {
  std::vector<BackendStatus> backends;
  std::vector<Finding> findings;
};

}  // namespace rafter
