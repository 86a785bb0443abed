#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/run/worker/backends.h"
#include "core/targets/request.h"

namespace rafter {

// One backend of a run: where it will measure, or why it cannot.
struct Seat {
  SessionConfig config;
  std::optional<DeviceOffer> offer;
  Description description;
  std::optional<Error> obstacle;
};

// Throws a usage Error for too many threads, or for a user's code that does not compile.
Seat take_seat(const std::string& backend, const Request& request, Backends& backends,
               const std::optional<Code>& code = std::nullopt);

// The best of the backends that measure a device's roofs: for the CPU, its widest instruction set.
std::string best_sibling(const std::string& backend, Backends& backends);

// The same backend at each thread count that a scaling run measures, from 1 to the seat's own.
std::vector<Seat> scaling_seats(const Seat& widest, Backends& backends);

}  // namespace rafter
