#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace rafter::collector {

// Tells apart launches of one shape that do different amounts of work. It hashes those words of the
// arguments that could be sizes or counts, and passes over addresses and real numbers.
class Signature {
 public:
  void add(std::span<const std::byte> argument) {
    for (std::size_t at = 0; at < argument.size(); at += sizeof(Pair)) {
      Pair pair{};
      std::memcpy(&pair, &argument[at], std::min(sizeof pair, argument.size() - at));
      const bool address =
          pair.high >= kLowestPage && pair.high <= kHighestPage && pair.low >= 1 << 20;
      mix(address ? 0 : pair.low);
      mix(address ? 0 : pair.high);
    }
  }

  // Never 0.
  [[nodiscard]] std::uint64_t value() const { return hash_ | 1; }

 private:
  struct Pair {
    std::uint32_t low, high;
  };

  // The upper halves of the addresses that Linux gives a process.
  static constexpr std::uint32_t kLowestPage = 0x5500;
  static constexpr std::uint32_t kHighestPage = 0xffff;
  // The bits of any float above 1e-19 make a larger number than this.
  static constexpr std::uint32_t kLargestCount = 1 << 29;

  void mix(std::uint32_t word) {
    const bool count = word < kLargestCount || word >= -kLargestCount;
    hash_ = ((hash_ ^ (count ? word : 0)) * 0x9e3779b97f4a7c15) + (hash_ >> 29) + 1;
  }

  std::uint64_t hash_ = 0;
};

}  // namespace rafter::collector
