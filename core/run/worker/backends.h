#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "core/run/worker/child.h"

namespace rafter {

// A driver can take seconds to start on a machine with many GPUs.
inline constexpr double kDriverPatienceNs = 60e9;

// False for a runtime that only gives another way to a device that some other backend has.
bool reaches_own_devices(const std::string& backend);

// The supervisor's view of every backend. It starts a backend's driver only when asked about it.
class Backends {
 public:
  explicit Backends(int client_fd);

  // Every valid name, whether or not a plugin here provides it.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // Without those that run only when they are asked for.
  [[nodiscard]] std::vector<std::string> usual_names() const;
  // Each plugin's backends.
  [[nodiscard]] const std::vector<std::vector<std::string>>& by_plugin() const {
    return by_plugin_;
  }
  // The plugins that could not be loaded, and why.
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

  const BackendStatus& status(const std::string& backend);
  // These two need a backend that is available.
  Child& child(const std::string& backend) { return *providers_.at(backend); }
  Description describe(const SessionConfig& config);

 private:
  void add(const std::filesystem::path& plugin, int client_fd);
  [[nodiscard]] BackendStatus ask_status(const std::string& backend) const;

  std::list<Child> children_;
  std::map<std::string, Child*> providers_;
  std::map<std::string, Finding> broken_;  // By the plugin's file name.
  std::vector<std::string> names_;
  std::vector<std::vector<std::string>> by_plugin_;
  std::vector<Finding> findings_;
  std::map<std::string, BackendStatus> statuses_;
};

}  // namespace rafter
