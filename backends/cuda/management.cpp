#include "backends/cuda/management.h"

#include <array>
#include <optional>
#include <utility>

#include "backends/support/library.h"

namespace rafter::cuda {
namespace {

// From NVML's reference manual. Not every packaging of the toolkit has its header.
struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain, bus, device;
  unsigned device_and_vendor_id;
  unsigned subsystem_id;
  std::array<char, 32> bus_id;
};

struct Nvml {
  template <class... Parameters>
  using Function = int(Parameters...);

  plugin::Library library{{"libnvidia-ml.so.1"}, "", ""};
  int failure = library.find<Function<>>("nvmlInit_v2")();

  // Whether the call succeeded.
  template <class... Parameters>
  bool call(const char* name, Parameters... arguments) const {
    return failure == 0 && library.find<Function<Parameters...>>(name)(arguments...) == 0;
  }
};

const std::optional<Nvml>& nvml() {
  static const auto instance = []() -> std::optional<Nvml> {
    try {
      return Nvml();
    } catch (const Error&) {
      return std::nullopt;
    }
  }();
  return instance;
}

bool call(const char* name, auto... arguments) {
  const auto& loaded = nvml();
  return loaded && loaded->call(name, arguments...);
}

bool call_on_device(const std::string& bus_id, const char* name, auto* result) {
  void* device = nullptr;
  return call("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &device) &&
         call(name, device, result);
}

}  // namespace

std::string driver_version() {
  std::array<char, 80> version{};
  call("nvmlSystemGetDriverVersion", version.data(), static_cast<unsigned>(version.size()));
  return version.data();
}

std::uint32_t pci_device_id(const std::string& bus_id) {
  PciInfo info{};
  return call_on_device(bus_id, "nvmlDeviceGetPciInfo_v3", &info) ? info.device_and_vendor_id >> 16
                                                                  : 0;
}

std::string throttling(const std::string& bus_id) {
  unsigned long long reasons = 0;
  if (!call_on_device(bus_id, "nvmlDeviceGetCurrentClocksThrottleReasons", &reasons)) return "";
  constexpr std::array<std::pair<unsigned, const char*>, 4> kCauses{{{0x02, "clock setting"},
                                                                     {0x04, "power cap"},
                                                                     {0x60, "temperature"},
                                                                     {0x88, "hardware slowdown"}}};
  std::string text;
  for (const auto& [mask, cause] : kCauses) {
    if ((reasons & mask) != 0) text += (text.empty() ? "" : ", ") + std::string(cause);
  }
  return text.empty() ? "none" : text;
}

}  // namespace rafter::cuda
