#pragma once

// The CPU's side of a profiled program: its sampled functions, and the regions that it declared.

#include <vector>

#include "collectors/cpu/evidence.h"
#include "collectors/cpu/rafter_region.h"
#include "core/model/backend_status.h"
#include "core/model/kernel_name.h"
#include "core/model/report.h"

namespace rafter {

struct CpuProfile {
  // These add entries for what the filter matches, on `cpu` if it is not null.
  void add_regions(const rafter_region_table& table);
  void add_functions(const sampling::Evidence& evidence);

  // The thread counts whose roofs the entries need.
  [[nodiscard]] std::vector<std::uint32_t> thread_counts() const;

  KernelFilter filter;
  const DeviceOffer* cpu = nullptr;

  std::vector<Entry> entries;
  std::vector<Finding> findings;
  std::optional<double> cpu_ns;
  std::uint64_t samples = 0;
  std::optional<std::string> unlisted;  // The first name that the filter left out.
  bool ran_cuda_driver = false;
};

}  // namespace rafter
