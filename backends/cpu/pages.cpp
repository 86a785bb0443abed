#include "backends/cpu/pages.h"

#include <cpuid.h>
#include <fmt/core.h>
#include <immintrin.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "core/model/error.h"

namespace rafter::cpu {
namespace {

constexpr std::size_t kLineBytes = 64;
constexpr std::size_t kPageBytes = 4096;

// The plain instruction waits for each line, and is fifty times slower on some CPUs.
[[gnu::target("clflushopt")]] void flush_unordered(std::byte* data, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += kLineBytes) _mm_clflushopt(data + at);
}

bool has_clflushopt() {
  unsigned features = 0;
  unsigned unused = 0;
  return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 &&
         (features & bit_CLFLUSHOPT) != 0;
}

}  // namespace

Pages::Pages(std::size_t bytes, Team& team)
    : bytes_(bytes),
      mapped_bytes_(bytes + (2 * kHugeBytes)),
      mapping_(mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                    0)) {
  if (mapping_ == MAP_FAILED) {
    throw Error(Fault::unavailable,
                fmt::format("cannot allocate {} bytes: {}", bytes, std::strerror(errno)));
  }
  madvise(mapping_, mapped_bytes_, MADV_HUGEPAGE);
  void* start = mapping_;
  std::size_t room = mapped_bytes_;
  data_ = static_cast<std::byte*>(std::align(kHugeBytes, bytes, start, room));
  team.run([&](std::size_t thread) {
    const auto [first, count] = share(bytes, kHugeBytes, team.size(), thread);
    for (std::size_t at = first; at < first + count; at += kPageBytes) data_[at] = std::byte{0};
  });
}

Pages::~Pages() { munmap(mapping_, mapped_bytes_); }

void Pages::flush() const {
  static const bool unordered = has_clflushopt();
  if (unordered) {
    flush_unordered(data_, bytes_);
  } else {
    for (std::size_t at = 0; at < bytes_; at += kLineBytes) _mm_clflush(data_ + at);
  }
  _mm_mfence();
}

}  // namespace rafter::cpu
