#pragma once

#include <vector>

#include "core/run/worker/plan.h"
#include "core/run/worker/roof_cache.h"

namespace rafter {

// Carries out a run's plans, and streams the results to the client. A job that fails costs only
// its own results.
class Execution {
 public:
  Execution(const Request& request, Backends& backends, const Channel& client)
      : request_(&request), backends_(&backends), client_(&client) {}

  // The plan takes the run's progress from `from` to `to`.
  void run(const Plan& plan, double from, double to);

 private:
  void run(const RoofJob& job, double share);
  [[nodiscard]] Entry run(const EntryJob& job) const;
  void require_time(const Entry& entry) const;
  void distrust_roofs_under(const Entry& entry);
  [[nodiscard]] Descriptor lock(const Device& device) const;

  struct Cached {
    Roof sample;  // Any one of the roofs, for its device and threads.
    RoofCache cache;
  };

  const Request* request_;
  Backends* backends_;
  const Channel* client_;
  std::vector<Roof> roofs_;
  std::vector<Cached> cached_;
  double progress_ = 0;
};

}  // namespace rafter
