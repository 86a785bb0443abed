#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/measure/backend.h"
#include "core/model/report.h"

namespace rafter {

// All roofs of one device at one thread count.
struct RoofJob {
  std::vector<SessionConfig> configs;  // One for each of the offer's roof backends.
  DeviceOffer offer;

  [[nodiscard]] Resources resources() const { return {offer.device, configs.front().threads}; }
};

struct RoofListener {
  std::function<void(const Roof&)> roof;  // Called again whenever a roof is raised.
  std::function<void(double fraction, const std::string& step)> progress;
};

// Returns a warning if the machine was too busy for the roofs to be trusted.
std::optional<Finding> measure_roofs(const RafterPlugin& plugin, const RoofJob& job,
                                     const RoofListener& listener);

}  // namespace rafter
