#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/measure/roof_measurement.h"

namespace rafter {

// The roofs last measured for a job. They are reused only on the same hardware, instance, driver,
// CPU allowance and threads, with the same probes and method. The cache only saves time, so a file
// that cannot be read or written is no error.
class RoofCache {
 public:
  // `probes` holds the revision of every probe that the job runs.
  RoofCache(const RoofJob& job, const std::string& probes);

  [[nodiscard]] std::optional<std::vector<Roof>> load() const;
  void save(const std::vector<Roof>& roofs) const;

 private:
  std::string name_;
};

}  // namespace rafter
