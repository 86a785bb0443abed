#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace rafter::cpu {

// One hardware thread.
struct Cpu {
  struct Cache {
    unsigned id = 0;  // Equal for the CPUs that share it.
    std::uint64_t bytes = 0;
  };

  unsigned os_index = 0;
  std::array<Cache, 3> caches;  // The data caches, L1 first. A missing one has no bytes.
};

struct Topology {
  std::string model;
  std::uint32_t vendor_id = 0;
  std::uint32_t signature = 0;  // Family and model, or Arm's implementer and part.
  std::uint32_t cores = 0;      // Of the machine.
  // Those of the affinity mask, in the order that threads take them: one of each core, the fastest
  // kind of core first, and then their siblings.
  std::vector<Cpu> cpus;
  std::uint32_t allowed_cores = 0;
  std::string allowed_list;  // "0-3,8".
};

// Read once, before any thread is pinned.
const Topology& topology();

// The size of the distinct caches of a level, where 0 is L1, that these CPUs have.
inline std::uint64_t cache_bytes(std::span<const Cpu> cpus, std::size_t level) {
  std::map<unsigned, std::uint64_t> distinct;
  for (const Cpu& cpu : cpus) distinct[cpu.caches.at(level).id] = cpu.caches.at(level).bytes;
  std::uint64_t total = 0;
  for (const auto& [id, bytes] : distinct) total += bytes;
  return total;
}

}  // namespace rafter::cpu
