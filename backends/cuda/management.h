#pragma once

// What only NVML knows. A container may lack it, and then these are unknown: empty or 0.

#include <cstdint>
#include <string>

namespace rafter::cuda {

std::string driver_version();
std::uint32_t pci_device_id(const std::string& bus_id);

// "none", or why the clock is being held down now.
std::string throttling(const std::string& bus_id);

}  // namespace rafter::cuda
