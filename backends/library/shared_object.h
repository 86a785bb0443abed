#pragma once

#include <string>

#include "backends/rafter_backend.h"

namespace rafter::library {

struct Function {
  void (*address)() = nullptr;
  std::string name;      // Without its parameters.
  std::string revision;  // The hash of the file that holds it.
};

// Loads a user's library for the rest of the process. Throws a usage Error, which for a missing
// symbol names the nearest.
Function load_function(const RafterCode& code);

}  // namespace rafter::library
