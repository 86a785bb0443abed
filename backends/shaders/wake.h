#pragma once

#include "backends/shaders/device.h"

namespace rafter::shaders {

// Checks every few milliseconds that a GPU is as fast as it has been, and if not, keeps it busy
// until it is. The first call should come as soon as the device is open.
//
// A graphics driver starts a device at its highest clock, and lowers that if the device is mostly
// idle, as it is while shaders compile and results are checked. An H100 falls to under half of its
// speed within two seconds, and needs 150 to 300 ms of work to come back.
void wake(Device& device);

}  // namespace rafter::shaders
