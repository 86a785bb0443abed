#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backends/rafter_backend.h"

namespace rafter::shaders {

using Extents = std::array<std::uint32_t, 3>;

using Constants = std::map<std::string, std::uint64_t>;

// A file of kernels/, and what it is specialised with.
struct Kernel {
  std::string file;
  std::map<std::string, std::string> types;  // Element, and any that the file asks for.
  Constants constants;                       // THREADS, and any that the file asks for.

  auto operator<=>(const Kernel&) const = default;
};

// One number in a block of constants.
struct Scalar {
  std::string name, dtype;
  std::uint64_t offset = 0;
};

enum class Access : std::uint8_t { uniform, read, write };

// A buffer that a shader declares, or its push constants.
struct Binding {
  std::string name;
  std::uint32_t group = 0, index = 0;
  Access access = Access::write;
  // These three are as in RafterParameter.
  std::string dtype;
  std::uint64_t fixed_bytes = 0, element_bytes = 0;
  // Every number of a block of constants. One with too many has none, and is passed as a buffer.
  std::vector<Scalar> scalars;
};

// A compute shader that is ready for a device, and how it is called.
struct Shader {
  std::string path;  // For messages.
  std::string code;  // WGSL or SPIR-V.
  std::string entry = "main";
  Extents block{1, 1, 1};
  std::uint64_t shared_bytes = 0;  // Of a user's SPIR-V. WebGPU checks that itself.
  std::vector<Binding> bindings;   // By group, then by index.
  Binding pushed;
  std::map<std::string, double> overrides;  // In WGSL, by name or by @id.
};

// A list for each group up to the last that is used.
inline std::vector<std::vector<Binding>> by_group(const std::vector<Binding>& bindings) {
  std::vector<std::vector<Binding>> groups(bindings.empty() ? 0 : bindings.back().group + 1);
  for (const Binding& binding : bindings) groups[binding.group].push_back(binding);
  return groups;
}

}  // namespace rafter::shaders
