#include "backends/cpu/pages.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "backends/cpu/processor.h"
#include "core/model/error.h"

namespace rafter::cpu {

Pages::Pages(std::size_t bytes, Team& team) : bytes_(bytes), data_(team.map(bytes)) {
  constexpr std::size_t kPageBytes = 4096;
  team.run([&](std::size_t thread) {
    const auto [first, count] = share(bytes, kHugeBytes, team.size(), thread);
    for (std::size_t at = first; at < first + count; at += kPageBytes) data()[at] = std::byte{0};
  });
}

void Pages::flush() const { flush_lines(data(), bytes_); }

std::shared_ptr<std::byte> map_pages(std::size_t bytes) {
  const std::size_t mapped_bytes = bytes + (2 * Pages::kHugeBytes);
  void* const mapping =
      mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) {
    throw Error(Fault::unavailable,
                fmt::format("cannot allocate {} bytes: {}", bytes, std::strerror(errno)));
  }
  madvise(mapping, mapped_bytes, MADV_HUGEPAGE);
  void* start = mapping;
  std::size_t room = mapped_bytes;
  return {static_cast<std::byte*>(std::align(Pages::kHugeBytes, bytes, start, room)),
          [=](std::byte*) { munmap(mapping, mapped_bytes); }};
}

}  // namespace rafter::cpu
