#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/model/device.h"
#include "core/model/enum_names.h"

namespace rafter {

enum class RoofKind : std::uint8_t { compute, memory };
constexpr auto enum_names(RoofKind) { return name_list("compute", "memory"); }

enum class Pattern : std::uint8_t { read, copy, triad, update };
constexpr auto enum_names(Pattern) { return name_list("read", "copy", "triad", "update"); }

// The best rate of one execution unit, or of one access pattern at one memory level.
struct Roof {
  std::string backend;
  RoofKind kind = RoofKind::compute;
  std::string name;
  std::optional<Pattern> pattern;
  std::optional<std::uint32_t> threads;  // Unset on devices that schedule their own.
  double value = 0;                      // Operations or bytes per second.
  std::string origin;
  std::optional<std::uint32_t> device_index;
  Device device;

  std::optional<double> theoretical;
  std::optional<std::string> theoretical_basis;
  std::optional<double> clock_hz;
  std::optional<std::string> throttling;
  std::optional<std::string> probe;                // The variant that reached it.
  std::optional<std::uint64_t> working_set_bytes;  // The size at which it did.
  std::optional<std::uint64_t> capacity_bytes;     // Set for caches that keep data between calls.
  std::optional<std::string> measured_at;

  bool operator==(const Roof&) const = default;
};

// A device at one thread count.
struct Resources {
  Device device;
  std::optional<std::uint32_t> threads;
};

// Whether two roofs or entries ran on the same device with the same threads.
bool same_resources(const auto& a, const auto& b) {
  return a.threads == b.threads && a.device == b.device;
}

// Whether two are measurements of one roof.
inline bool same_roof(const Roof& a, const Roof& b) {
  return a.backend == b.backend && a.name == b.name && a.pattern == b.pattern &&
         same_resources(a, b);
}

}  // namespace rafter
