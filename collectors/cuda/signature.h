#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace rafter::collector {

// Tells apart launches of one shape that do different amounts of work. It hashes those words of the
// arguments that could be sizes or counts, and passes over addresses and real numbers.
class Signature {
 public:
  void add(std::span<const std::byte> argument) {
    Pair pair{};
    for (; argument.size() >= sizeof pair; argument = argument.subspan(sizeof pair)) {
      std::memcpy(&pair, argument.data(), sizeof pair);
      mix(pair);
    }
    if (argument.empty()) return;
    pair = {};
    std::memcpy(&pair, argument.data(), argument.size());
    mix(pair);
  }

  // Every bit counts.
  void add_exactly(std::uint64_t value) {
    weight_ *= 0x9e3779b97f4a7c15;
    hash_ += value * weight_;
  }

  // Never 0.
  [[nodiscard]] std::uint64_t value() const { return (hash_ << 1) | 1; }

 private:
  struct Pair {
    std::uint32_t low, high;
  };

  // The upper halves of the addresses that Linux gives a process.
  static constexpr std::uint32_t kLowestPage = 0x5500;
  static constexpr std::uint32_t kHighestPage = 0xffff;
  // The bits of any float above 1e-19 make a larger number than this.
  static constexpr std::uint32_t kLargestCount = 1 << 29;

  static bool is_address(Pair pair) {
    return pair.high >= kLowestPage && pair.high <= kHighestPage && pair.low >= 1 << 20;
  }
  static std::uint64_t if_count(std::uint32_t word) {
    return word + kLargestCount < 2 * kLargestCount ? word : 0;
  }

  // It is on the path of every launch, so no product waits for the one before.
  void mix(Pair pair) {
    add_exactly(is_address(pair) ? 0 : if_count(pair.low) | if_count(pair.high) << 32);
  }

  std::uint64_t hash_ = 0, weight_ = 1;
};

}  // namespace rafter::collector
