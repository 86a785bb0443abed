#pragma once

// One x86-64 instruction, and the work that it does.

#include <Zydis/Zydis.h>

#include <bit>
#include <optional>
#include <span>

#include "collectors/cpu/memory.h"
#include "collectors/cpu/work.h"

namespace rafter::sampling {

struct Instruction : ZydisDecodedInstruction {
  std::uint64_t address;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operand;

  // With the hidden ones, such as a call's stack.
  [[nodiscard]] auto operands() const { return std::span(operand).first(operand_count); }
  [[nodiscard]] std::uint64_t end() const { return address + length; }
};

// Empty for bytes that are no instruction, and for AMX, whose work is set by a hidden state.
std::optional<Instruction> decode(Snapshot& memory, std::uint64_t address);

// Whether it enters the kernel, traps, or lets the program see or change the trap flag.
bool is_delicate(const Instruction& instruction);

struct Cost {
  Work fixed;
  // Under an AVX-512 mask, each of the `lanes` that register k`mask` enables adds `per_lane`.
  Work per_lane;
  std::uint8_t mask = 0;
  std::uint64_t lanes = 0;

  [[nodiscard]] Work under(std::uint64_t mask_value) const {
    Work all = fixed;
    all.add(per_lane, std::popcount(mask_value & lanes));
    return all;
  }
};

Cost cost_of(const Instruction& instruction);

}  // namespace rafter::sampling
