#pragma once

// What a plugin says about itself, as C++ values. Every function throws the plugin's Error.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/rafter_backend.h"
#include "core/model/backend_status.h"

namespace rafter {

struct SessionConfig {
  std::string backend;
  std::uint32_t device_index = 0;
  std::optional<std::uint32_t> threads;
  std::optional<std::string> arch;

  // Valid while this object is.
  [[nodiscard]] RafterConfig view() const;
};

struct Level {
  std::uint32_t id = 0;  // RAFTER_LEVEL_L1 and so on.
  std::uint32_t flags = 0;
  std::uint64_t bytes = 0;
  std::optional<double> peak;
  std::optional<std::string> peak_basis;

  [[nodiscard]] std::string name() const;
};

struct Variant {
  std::uint32_t index = 0;
  std::string op, dtype, name, provider, revision_hash, roof_backend, roof;
  std::uint32_t levels = 0;
  std::optional<double> peak;
  std::optional<std::string> peak_basis;
};

struct Description {
  std::vector<Level> levels;
  std::vector<Variant> variants;
};

std::vector<DeviceOffer> list_devices(const RafterPlugin& plugin, const std::string& backend);
Description describe(const RafterPlugin& plugin, const SessionConfig& config);

[[noreturn]] void throw_plugin_error(RafterStatus status, const RafterError& error);

// Calls a plugin function whose last parameter is its RafterError.
void call_plugin(auto function, auto... arguments) {
  RafterError error;
  error.size = sizeof error;
  error.message[0] = error.remedy[0] = '\0';
  if (const auto status = function(arguments..., &error); status != RAFTER_OK) {
    throw_plugin_error(status, error);
  }
}

// The interface writes an unknown number as 0, and an unknown string as null or empty.
template <class Number>
std::optional<Number> known(Number value) {
  return value == 0 ? std::nullopt : std::optional(value);
}
std::optional<std::string> known(const char* text);

// The names of an array that ends with null.
std::vector<std::string> name_array(const char* const* names);

}  // namespace rafter
