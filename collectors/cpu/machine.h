#pragma once

#include "collectors/cpu/translation.h"

namespace rafter::sampling {

// Carries out steps. Whatever depends on an unknown value is unknown too.
class Machine {
 public:
  Machine(const Registers& start, Snapshot& memory) : registers(start), overlay(memory) {}

  // False if a mask is unknown, and with it the block's work.
  bool run(Block& block, std::span<const Step> steps);
  // Whether an x86 condition code holds.
  [[nodiscard]] std::optional<bool> holds(std::uint8_t condition) const;

  Registers registers;
  Overlay overlay;
  // The result that the flags were last set from: a loop ends at about where it reaches 0.
  std::int64_t compared = 0;
  // A hash of the addresses of all loads since it was last reset.
  std::uint64_t loaded = 0;

 private:
  void put(const Step& step, std::uint64_t value, bool known = true);
  void access(const Step& step, bool located);
  void calculate(const Step& step, std::uint64_t a, std::uint64_t b);
};

}  // namespace rafter::sampling
