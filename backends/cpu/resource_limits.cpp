#include "backends/cpu/resource_limits.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace rafter::cpu {
namespace fs = std::filesystem;
namespace {

// A file's word at `position`, if it is a number and not "max" or -1, which mean no limit.
std::optional<double> number(const fs::path& file, int position = 0) {
  std::ifstream words(file);
  double value = -1;
  for (int i = 0; i <= position; ++i) words >> value;
  return words && value >= 0 ? std::optional(value) : std::nullopt;
}

// The number after `key`, in a file of such lines.
double keyed(const fs::path& file, const std::string& key) {
  std::ifstream words(file);
  std::string word;
  while (words >> word && word != key) continue;
  double value = 0;
  words >> value;
  return value;
}

// The process's cgroups and their ancestors, whose limits all hold.
std::vector<fs::path> cgroup_folders(const fs::path& root) {
  std::vector<fs::path> folders;
  std::ifstream lines(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    folders.push_back(root / "sys/fs/cgroup" / controllers);
    for (const auto& part : fs::path(group).relative_path())
      folders.push_back(folders.back() / part);
  }
  return folders;
}

struct CgroupFiles {
  const char *quota, *period;
  int period_position;
  const char *limit, *usage, *reclaimable;
};

}  // namespace

Limits read_limits(const fs::path& root) {
  const fs::path meminfo = root / "proc/meminfo";
  Limits limits{.memory_bytes = static_cast<std::uint64_t>(1024 * keyed(meminfo, "MemTotal:"))};
  double free_bytes = 1024 * keyed(meminfo, "MemAvailable:");
  for (const fs::path& folder : cgroup_folders(root)) {
    for (const CgroupFiles& files :
         {CgroupFiles{"cpu.max", "cpu.max", 1, "memory.max", "memory.current", "inactive_file"},
          CgroupFiles{"cpu.cfs_quota_us", "cpu.cfs_period_us", 0, "memory.limit_in_bytes",
                      "memory.usage_in_bytes", "total_inactive_file"}}) {
      const auto quota = number(folder / files.quota);
      const auto period = number(folder / files.period, files.period_position);
      if (quota && period) {
        limits.cpu_quota = std::min(*quota / *period, limits.cpu_quota.value_or(*quota / *period));
      }
      if (const auto limit = number(folder / files.limit)) {
        const double used = number(folder / files.usage).value_or(0) -
                            keyed(folder / "memory.stat", files.reclaimable);
        free_bytes = std::clamp(*limit - used, 0.0, free_bytes);
      }
    }
  }
  limits.free_bytes = static_cast<std::uint64_t>(free_bytes);
  return limits;
}

}  // namespace rafter::cpu
