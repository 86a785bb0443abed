#pragma once

#include <vector>

#include "backends/cpu/recipe.h"

namespace rafter::wasm {

// What a session can run, and the memory that it runs in.
struct Program {
  std::vector<cpu::Recipe> recipes;
  cpu::Mapper mapper;
};

// The CPU's kernels and probes. They are compiled when they first run. Throws an unavailable Error
// if this build lacks them.
Program built_in_program();

// A function of a user's module, compiled now.
Program user_program(const RafterCode& code);

}  // namespace rafter::wasm
