#pragma once

#include <cstddef>

#include "backends/cpu/team.h"

namespace rafter::cpu {

// Memory on huge pages where the system gives them, so that neither TLB misses nor the luck of
// physical addresses enter a measurement. Each of the team's threads first touches an equal part,
// which puts that part on its memory node.
class Pages {
 public:
  static constexpr std::size_t kHugeBytes = 2 << 20;

  Pages(std::size_t bytes, Team& team);

  [[nodiscard]] std::byte* data() const { return data_.get(); }

  // Writes its lines back, and drops them from every cache.
  void flush() const;

 private:
  std::size_t bytes_;
  std::shared_ptr<std::byte> data_;
};

// The Mapper of native code.
std::shared_ptr<std::byte> map_pages(std::size_t bytes);

}  // namespace rafter::cpu
