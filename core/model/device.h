#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace rafter {

// What a figure was measured on.
struct Device {
  // Hardware.
  std::string name;
  std::optional<std::uint32_t> vendor_id;
  std::optional<std::uint32_t> device_id;
  std::optional<std::string> compute_capability;
  std::optional<std::uint32_t> units;  // Cores or multiprocessors.
  std::optional<std::uint64_t> memory_bytes;
  bool software = false;  // A CPU that imitates a GPU.
  // Instance.
  std::optional<std::string> host;
  std::optional<std::string> uuid;
  std::optional<std::string> allowance;  // The CPUs and quota that the process had.
  // Software.
  std::string backend;  // The family of backends: "cpu", "cuda".
  std::optional<std::string> driver_version;

  bool operator==(const Device&) const = default;
};

}  // namespace rafter
