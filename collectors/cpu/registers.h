#pragma once

#include <array>
#include <cstdint>

namespace rafter::sampling {

// A place for a 64-bit value. The first sixteen are x86-64's general registers, in its own order.
using Slot = std::uint8_t;
inline constexpr Slot kRax = 0, kRdx = 2, kRsp = 4, kRbp = 5, kGeneralSlots = 16;
inline constexpr Slot kFirstMask = 16;  // k0 to k7.
inline constexpr Slot kFirstVector =
    24;  // The low ends of 32 vectors, where compilers keep integers.
inline constexpr Slot kThreadBase = 56, kZero = 57, kFirstTemporary = 58;

constexpr std::uint64_t bit(unsigned position) { return 1ULL << position; }

// As in the flags register.
inline constexpr std::uint32_t kCarry = 1, kParity = 1 << 2, kZeroFlag = 1 << 6, kSign = 1 << 7,
                               kOverflow = 1 << 11;
inline constexpr std::uint32_t kAllFlags = kCarry | kParity | kZeroFlag | kSign | kOverflow;

struct Registers {
  std::uint64_t pc = 0;
  std::array<std::uint64_t, 64> values{};
  std::uint64_t known = bit(kZero);  // A bit for each slot.
  std::uint32_t flags = 0, known_flags = 0;

  void set(Slot slot, std::uint64_t value) {
    values[slot] = value;
    known |= bit(slot);
  }
};

}  // namespace rafter::sampling
