#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/measure/backend.h"
#include "core/model/roof.h"

namespace rafter {

// All roofs of one device at one thread count.
struct RoofJob {
  std::vector<SessionConfig> configs;  // One for each of the offer's roof backends.
  DeviceOffer offer;
};

struct RoofListener {
  std::function<void(const Roof&)> roof;  // Called again whenever a roof is raised.
  std::function<void(double fraction, const std::string& step)> progress;
};

void measure_roofs(const RafterPlugin& plugin, const RoofJob& job, const RoofListener& listener);

}  // namespace rafter
