#include "core/measure/contention.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/measure/clock.h"

namespace rafter {
namespace {

std::map<std::string, double> run_queue_waits_ns() {
  std::map<std::string, double> waits;
  std::error_code unreadable;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", unreadable)) {
    double running_ns = 0;
    std::ifstream(thread.path() / "schedstat") >> running_ns >> waits[thread.path()];
  }
  return waits;
}

}  // namespace

Contention::Contention() : start_ns_(now_ns()), waited_ns_(run_queue_waits_ns()) {}

double Contention::share() const {
  double most_ns = 0;
  for (const auto& [thread, waited] : run_queue_waits_ns()) {
    if (waited_ns_.contains(thread)) most_ns = std::max(most_ns, waited - waited_ns_.at(thread));
  }
  return most_ns / (now_ns() - start_ns_);
}

}  // namespace rafter
