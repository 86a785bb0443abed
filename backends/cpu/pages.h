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
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  [[nodiscard]] std::byte* data() const { return data_; }

  // Writes its lines back, and drops them from every cache.
  void flush() const;

 private:
  std::size_t bytes_;
  std::size_t mapped_bytes_;
  void* mapping_;
  std::byte* data_;
};

}  // namespace rafter::cpu
