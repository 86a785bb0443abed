#pragma once

// What a plugin says about itself, as C++ values. Every function throws the plugin's Error.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/rafter_backend.h"
#include "core/model/backend_status.h"
#include "core/model/enum_names.h"

namespace rafter {

// A user's file, and what to run in it.
struct Code {
  std::string path;
  std::optional<std::string> entry;
  std::vector<std::string> defines;  // Each is NAME=VALUE.
};

struct SessionConfig {
  std::string backend;
  std::uint32_t device_index = 0;
  std::optional<std::uint32_t> threads;
  std::optional<std::string> arch;
  std::optional<Code> code;

  // Code on the CPU shares the measuring process, and may leave threads or damage in it.
  [[nodiscard]] bool taints_process() const { return code && threads; }

  // Calls `use` with the plugin's form of it.
  void with_view(const std::function<void(const RafterConfig*)>& use) const;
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
  Shape block;  // Of a user's shader.
};

enum class ArgumentKind : std::uint8_t { integer, real, buffer };
constexpr auto enum_names(ArgumentKind) { return name_list("integer", "real", "buffer"); }

// An argument that a user's code declares: see RafterParameter.
struct Declared {
  std::string name;
  ArgumentKind kind = ArgumentKind::integer;
  std::optional<std::string> dtype;
  std::uint64_t fixed_bytes = 0, element_bytes = 0;
};

struct Description {
  std::vector<Level> levels;
  std::vector<Variant> variants;
  std::vector<Declared> parameters;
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
