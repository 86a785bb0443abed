// Stands in for hwloc: this thread's CPU, with caches so small that an emulator soon gets past
// them.

#include <sched.h>

#include "backends/cpu/topology.h"

const rafter::cpu::Topology& rafter::cpu::topology() {
  static const Topology instance{
      .model = "Emulated Arm CPU",
      .cores = 1,
      .cpus = {{static_cast<unsigned>(sched_getcpu()), {{{0, 32 << 10}, {0, 256 << 10}}}}},
      .allowed_cores = 1};
  return instance;
}
