#pragma once

#include <functional>

#include "backends/support/plugin.h"

namespace rafter::library {

// A call of a C function with these arguments, set up once.
std::function<void()> bind_foreign(void (*function)(), const plugin::Arguments& arguments);

}  // namespace rafter::library
