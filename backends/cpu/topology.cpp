#include "backends/cpu/topology.h"

#include <fmt/core.h>
#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <string_view>

#include "core/model/error.h"

namespace rafter::cpu {
namespace {

std::string info(hwloc_topology_t machine, const char* name) {
  hwloc_obj_t package = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
  const char* value =
      hwloc_obj_get_info_by_name(package != nullptr ? package : hwloc_get_root_obj(machine), name);
  std::string text = value == nullptr ? "" : value;
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

void identify(hwloc_topology_t machine, Topology& result) {
  const auto number = [&](const char* name) {
    return static_cast<std::uint32_t>(std::strtoul(info(machine, name).c_str(), nullptr, 0));
  };
  const std::string vendor = info(machine, "CPUVendor");
  if (vendor == "AuthenticAMD") result.vendor_id = 0x1022;
  if (vendor == "GenuineIntel") result.vendor_id = 0x8086;
  result.signature = (number("CPUFamilyNumber") << 8) | number("CPUModelNumber");
  result.model = info(machine, "CPUModel");
  // Linux gives an Arm core no name, only the numbers of its designer and design.
  if (const auto implementer = number("CPUImplementer"); implementer != 0) {
    result.signature = (implementer << 12) | number("CPUPart");
    if (result.model.empty()) {
      result.model = fmt::format("Arm CPU {:#x} part {:#x}", implementer, number("CPUPart"));
    }
  }
  if (result.model.empty()) result.model = "CPU";
  result.cores = std::max(hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_CORE), 0);
}

Cpu describe(hwloc_obj_t unit) {
  Cpu cpu{.os_index = unit->os_index};
  for (hwloc_obj_t above = unit->parent; above != nullptr; above = above->parent) {
    if (hwloc_obj_type_is_dcache(above->type) != 0 &&
        above->attr->cache.depth <= cpu.caches.size()) {
      cpu.caches.at(above->attr->cache.depth - 1) = {above->logical_index, above->attr->cache.size};
    }
  }
  return cpu;
}

void list_allowed(hwloc_topology_t machine, Topology& result) {
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> mask(hwloc_bitmap_alloc(),
                                                                       hwloc_bitmap_free);
  if (hwloc_get_cpubind(machine, mask.get(), HWLOC_CPUBIND_THREAD) != 0) {
    throw Error(Fault::unavailable, "cannot read the CPU affinity mask");
  }
  std::multimap<std::pair<int, int>, Cpu> ordered;
  std::map<hwloc_obj_t, int> taken;
  for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_inside_cpuset_by_type(
                                        machine, mask.get(), HWLOC_OBJ_PU, unit)) != nullptr;) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, unit);
    const int sibling = taken[core != nullptr ? core : unit]++;
    // hwloc numbers the kinds of core from the slowest.
    const int kind = hwloc_cpukinds_get_by_cpuset(machine, unit->cpuset, 0);
    ordered.emplace(std::pair(sibling, -kind), describe(unit));
  }
  if (ordered.empty()) throw Error(Fault::unavailable, "the affinity mask holds no known CPU");
  for (const auto& [order, cpu] : ordered) result.cpus.push_back(cpu);
  result.allowed_cores = static_cast<std::uint32_t>(taken.size());
  result.allowed_list.resize(hwloc_bitmap_list_snprintf(nullptr, 0, mask.get()));
  hwloc_bitmap_list_snprintf(result.allowed_list.data(), result.allowed_list.size() + 1,
                             mask.get());
}

Topology read_topology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw std::bad_alloc();
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> machine(raw,
                                                                            hwloc_topology_destroy);
  // The hardware's identity includes the cores that a cgroup withholds.
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (hwloc_topology_load(raw) != 0)
    throw Error(Fault::unavailable, "cannot read the CPU topology");
  Topology result;
  identify(raw, result);
  list_allowed(raw, result);
  return result;
}

}  // namespace

const Topology& topology() {
  static const Topology instance = read_topology();
  return instance;
}

}  // namespace rafter::cpu
