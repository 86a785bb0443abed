#include "collectors/cpu/translation.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace rafter::sampling {
namespace {

using Operand = ZydisDecodedOperand;

constexpr std::uint64_t kLongestBlockBytes = 1 << 14;
// A slot that is never known, for the registers that have none.
constexpr Slot kNowhere = 63;

Slot slot_of(ZydisRegister reg) {
  if (reg == ZYDIS_REGISTER_NONE) return kZero;
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
    return static_cast<Slot>(whole - ZYDIS_REGISTER_RAX);
  if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
    return static_cast<Slot>(kFirstVector + whole - ZYDIS_REGISTER_ZMM0);
  if (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
    return static_cast<Slot>(kFirstMask + reg - ZYDIS_REGISTER_K0);
  return kNowhere;
}

bool is_awkward(const Operand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         (operand.reg.value == ZYDIS_REGISTER_FS || operand.reg.value == ZYDIS_REGISTER_GS ||
          (operand.reg.value >= ZYDIS_REGISTER_AH && operand.reg.value <= ZYDIS_REGISTER_BH));
}

std::optional<Action> binary_action(ZydisMnemonic mnemonic) {
  static const std::unordered_map<int, Action> actions{
      {ZYDIS_MNEMONIC_ADD, Action::add},          {ZYDIS_MNEMONIC_SUB, Action::subtract},
      {ZYDIS_MNEMONIC_CMP, Action::subtract},     {ZYDIS_MNEMONIC_IMUL, Action::multiply},
      {ZYDIS_MNEMONIC_AND, Action::bit_and},      {ZYDIS_MNEMONIC_TEST, Action::bit_and},
      {ZYDIS_MNEMONIC_OR, Action::bit_or},        {ZYDIS_MNEMONIC_XOR, Action::bit_xor},
      {ZYDIS_MNEMONIC_SHL, Action::shift_left},   {ZYDIS_MNEMONIC_SHLX, Action::shift_left},
      {ZYDIS_MNEMONIC_SHR, Action::shift_right},  {ZYDIS_MNEMONIC_SHRX, Action::shift_right},
      {ZYDIS_MNEMONIC_SAR, Action::shift_signed}, {ZYDIS_MNEMONIC_SARX, Action::shift_signed},
      {ZYDIS_MNEMONIC_BZHI, Action::low_bits}};
  const auto found = actions.find(mnemonic);
  return found == actions.end() ? std::nullopt : std::optional(found->second);
}

// Appends the steps of one instruction to a block.
class Translator {
 public:
  Translator(Block& block, const Instruction& instruction, std::uint64_t& stale_vectors)
      : block_(&block), in_(&instruction), stale_vectors_(&stale_vectors) {
    if (const ZydisAccessedFlags* flags = in_->cpu_flags)
      flags_ = (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & kAllFlags;
  }

  // True if it ends the block.
  bool translate() {
    const Cost cost = cost_of(*in_);
    block_->work.add(cost.fixed);
    block_->length += in_->length;
    if (cost.mask != 0) {
      emit({.action = Action::count_lanes,
            .a = static_cast<Slot>(kFirstMask + cost.mask),
            .constant = block_->masked.size()});
      block_->masked.push_back({cost});
    }
    if (in_->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) {
      leave();
      return true;
    }
    if (std::ranges::any_of(in_->operands(), is_awkward) ||
        !(move() || calculate() || follow_float()))
      give_up();
    return false;
  }

 private:
  struct Value {
    Slot slot = kZero;
    std::uint64_t constant = 0;
  };

  [[nodiscard]] const Operand& operand(int i) const { return in_->operand.at(i); }
  [[nodiscard]] std::uint16_t width(int i = 0) const { return operand(i).size / 8; }
  [[nodiscard]] std::uint8_t condition() const { return in_->opcode & 15; }

  Slot emit(Step step) {
    step.offset = static_cast<std::uint32_t>(in_->address - block_->address);
    step.stale_vectors = std::exchange(*stale_vectors_, 0);
    block_->steps.push_back(step);
    return step.to;
  }

  Slot temporary() {
    return static_cast<Slot>(kFirstTemporary + (temporaries_++ % (kNowhere - kFirstTemporary)));
  }

  Slot access(Action action, Slot to, const Operand& memory, std::uint16_t bytes) {
    Step step{action,
              to,
              slot_of(memory.mem.base),
              slot_of(memory.mem.index),
              static_cast<std::uint64_t>(memory.mem.disp.value),
              bytes,
              memory.mem.scale};
    if (memory.mem.base == ZYDIS_REGISTER_RIP) {
      step.a = kZero;
      step.constant += in_->end();
    }
    if (in_->address_width != 64 || memory.mem.type == ZYDIS_MEMOP_TYPE_VSIB ||
        memory.mem.segment == ZYDIS_REGISTER_GS) {
      step.a = kNowhere;
    } else if (memory.mem.segment == ZYDIS_REGISTER_FS && action != Action::locate) {
      step.a = emit({Action::add, temporary(), step.a, kThreadBase});
    }
    return emit(step);
  }

  Value read(int i) {
    const Operand& own = operand(i);
    if (own.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return {kZero, own.imm.value.u};
    if (own.type == ZYDIS_OPERAND_TYPE_REGISTER) return {slot_of(own.reg.value)};
    const bool is_vector = in_->meta.category != ZYDIS_CATEGORY_KMASK &&
                           in_->meta.exception_class != ZYDIS_EXCEPTION_CLASS_NONE;
    return {access(is_vector ? Action::load_setting : Action::load, temporary(), own, width(i))};
  }

  // Puts a step's result in an operand.
  void write(int i, Step step) {
    const bool in_memory = operand(i).type == ZYDIS_OPERAND_TYPE_MEMORY;
    step.to = in_memory ? temporary() : slot_of(operand(i).reg.value);
    if (step.to == kNowhere) return;
    emit(step);
    if (in_memory) access(Action::store, step.to, operand(i), width(i));
  }

  static Step on(Action action, Slot a, Value b, std::uint16_t bytes, unsigned detail = 0,
                 std::uint32_t flags = 0) {
    return {
        action, kFirstTemporary, a, b.slot, b.constant, bytes, static_cast<std::uint8_t>(detail),
        flags};
  }

  void push(Value value) {
    const Slot slot = emit({Action::copy, temporary(), kZero, value.slot, value.constant});
    emit({Action::store, slot, kRsp, kZero, -8ULL});
    emit({Action::copy, kRsp, kZero, kRsp, -8ULL});
  }

  Slot pop() {
    const Slot slot = emit({Action::load, temporary(), kRsp});
    emit({Action::copy, kRsp, kZero, kRsp, 8});
    return slot;
  }

  void leave() {
    const bool relative = operand(0).type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    block_->target = relative ? in_->end() + operand(0).imm.value.u : 0;
    if (in_->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return;
    if (in_->meta.category == ZYDIS_CATEGORY_COND_BR) {
      // The others are `loop` and `jrcxz`.
      if (in_->opcode < 0xe0) block_->exit = Block::Exit::branch;
      block_->condition = condition();
    } else if (in_->mnemonic == ZYDIS_MNEMONIC_RET) {
      if (!relative) block_->exit = Block::Exit::computed;
      pop();
    } else {
      block_->exit = relative ? Block::Exit::jump : Block::Exit::computed;
      temporaries_ = 1;
      if (!relative) emit(on(Action::copy, kZero, read(0), 8));
      if (in_->mnemonic == ZYDIS_MNEMONIC_CALL) push({kZero, in_->end()});
    }
  }

  // This, calculate() and follow_float() return false for an instruction that is not of their kind.
  bool move() {
    switch (in_->mnemonic) {
      case ZYDIS_MNEMONIC_MOV:
        write(0, on(Action::copy, kZero, read(1), width()));
        return true;
      case ZYDIS_MNEMONIC_MOVZX:
        write(0, on(Action::narrow, kZero, read(1), width(), width(1)));
        return true;
      case ZYDIS_MNEMONIC_MOVSX:
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_CDQE:
        write(0, on(Action::extend, kZero, read(1), width(), width(1)));
        return true;
      case ZYDIS_MNEMONIC_MOVD:
      case ZYDIS_MNEMONIC_MOVQ:
      case ZYDIS_MNEMONIC_VMOVD:
      case ZYDIS_MNEMONIC_VMOVQ:
      case ZYDIS_MNEMONIC_KMOVB:
      case ZYDIS_MNEMONIC_KMOVW:
      case ZYDIS_MNEMONIC_KMOVD:
      case ZYDIS_MNEMONIC_KMOVQ:
        write(0, on(Action::narrow, kZero, read(1), 8, named_bytes()));
        return true;
      case ZYDIS_MNEMONIC_LEA:
        access(Action::locate, slot_of(operand(0).reg.value), operand(1), width());
        return true;
      case ZYDIS_MNEMONIC_XCHG: {
        const Slot first = emit({Action::copy, temporary(), kZero, read(0).slot});
        if (operand(1).type == ZYDIS_OPERAND_TYPE_MEMORY) return false;
        write(0, on(Action::copy, kZero, read(1), width()));
        write(1, on(Action::copy, kZero, {first}, width()));
        return true;
      }
      case ZYDIS_MNEMONIC_PUSH:
        push(read(0));
        return true;
      case ZYDIS_MNEMONIC_POP:
        write(0, on(Action::copy, kZero, {pop()}, 8));
        return true;
      case ZYDIS_MNEMONIC_LEAVE:
        emit({Action::copy, kRsp, kZero, kRbp});
        emit({Action::copy, kRbp, kZero, pop()});
        return true;
      default:
        break;
    }
    if (in_->meta.category == ZYDIS_CATEGORY_CMOV) {
      write(0, on(Action::choose, read(0).slot, read(1), width(), condition()));
    } else if (in_->meta.category == ZYDIS_CATEGORY_SETCC) {
      write(0, on(Action::choose, kZero, {kZero, 1}, 1, condition()));
    } else {
      return false;
    }
    return true;
  }

  // By the last letter of the mnemonic.
  [[nodiscard]] unsigned named_bytes() const {
    return 1U << std::string_view("bwdq").find(
               std::string_view(ZydisMnemonicGetString(in_->mnemonic)).back());
  }

  bool calculate() {
    const bool is_signed =
        in_->mnemonic == ZYDIS_MNEMONIC_IMUL || in_->mnemonic == ZYDIS_MNEMONIC_IDIV;
    switch (in_->mnemonic) {
      case ZYDIS_MNEMONIC_INC:
      case ZYDIS_MNEMONIC_DEC: {
        const Action action = in_->mnemonic == ZYDIS_MNEMONIC_INC ? Action::add : Action::subtract;
        write(0, on(action, read(0).slot, {kZero, 1}, width(), 0, flags_));
        return true;
      }
      case ZYDIS_MNEMONIC_NEG:
        write(0, on(Action::subtract, kZero, read(0), width(), 0, flags_));
        return true;
      case ZYDIS_MNEMONIC_NOT:
        write(0, on(Action::bit_xor, read(0).slot, {kZero, ~0ULL}, width()));
        return true;
      case ZYDIS_MNEMONIC_CDQ:
      case ZYDIS_MNEMONIC_CQO:
        write(0, on(Action::shift_signed, kRax, {kZero, 63}, width()));
        return true;
      case ZYDIS_MNEMONIC_KXNORB:
      case ZYDIS_MNEMONIC_KXNORW:
      case ZYDIS_MNEMONIC_KXNORD:
      case ZYDIS_MNEMONIC_KXNORQ:
        if (operand(1).reg.value != operand(2).reg.value) return false;
        write(0, on(Action::narrow, kZero, {kZero, ~0ULL}, 8, named_bytes()));
        return true;
      case ZYDIS_MNEMONIC_DIV:
      case ZYDIS_MNEMONIC_IDIV:
        return use_pair(Action::divide, Action::remainder, is_signed);
      case ZYDIS_MNEMONIC_MUL:
      case ZYDIS_MNEMONIC_IMUL:
        if (in_->operand_count_visible == 1)
          return use_pair(Action::multiply, Action::multiply_high, is_signed);
        break;
      default:
        break;
    }
    const auto action = binary_action(in_->mnemonic);
    if (!action) return false;
    const int first = in_->operand_count_visible == 3 ? 1 : 0;
    const Slot a = read(first).slot;
    Step step = on(*action, a, read(first + 1), width(), 0, flags_);
    // These give 0 whatever the register holds.
    if (step.a == step.b && (action == Action::bit_xor || action == Action::subtract))
      step.a = step.b = kZero;
    if ((operand(0).actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
      write(0, step);
    } else {
      step.bytes = width();
      step.to = temporary();
      emit(step);
    }
    return true;
  }

  bool follow_float() {
    std::string_view name = ZydisMnemonicGetString(in_->mnemonic);
    if (name.starts_with('v')) name.remove_prefix(1);
    if (in_->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ||
        in_->meta.category == ZYDIS_CATEGORY_STRINGOP)
      return false;
    const auto in_memory = [&](int i) { return operand(i).type == ZYDIS_OPERAND_TYPE_MEMORY; };
    const int last = in_->operand_count_visible - 1;
    if (name.ends_with("comiss") || name.ends_with("comisd")) {
      Step step =
          on(Action::compare_floats, read(0).slot, read(1), name.back() == 's' ? 4 : 8, 0, flags_);
      step.to = temporary();
      emit(step);
    } else if (name == "movss" || name == "movsd") {
      // Stores other than spills are results, which are unknown anyway.
      const bool spills = in_memory(0) && operand(0).mem.base == ZYDIS_REGISTER_RSP &&
                          operand(0).mem.index == ZYDIS_REGISTER_NONE;
      if (!spills && !in_memory(1)) return false;
      write(0, on(Action::copy, kZero, read(1), 8));
    } else if ((name == "movaps" || name == "movapd") && !in_memory(0) && !in_memory(1)) {
      write(0, on(Action::copy, kZero, read(1), 8));
    } else if ((name == "xorps" || name == "xorpd" || name == "pxor") && !in_memory(last) &&
               operand(last).reg.value == operand(last - 1).reg.value) {
      write(0, on(Action::copy, kZero, {}, 8));
    } else {
      return false;
    }
    return true;
  }

  // A product or a quotient, whose two parts go to rax and rdx.
  bool use_pair(Action low, Action high, bool is_signed) {
    if (width() < 4) return false;
    const Value other = read(0);
    Step second = on(high, kRax, other, width(), is_signed ? 1 : 0);
    Step first = on(low, kRax, other, width(), second.detail, flags_);
    second.to = temporary();
    first.to = kRax;
    emit(second);
    emit(first);
    emit({Action::copy, kRdx, kZero, second.to});
    return true;
  }

  // All that the instruction writes becomes unknown.
  void give_up() {
    std::uint64_t slots = 0;
    for (const Operand& own : in_->operands()) {
      if ((own.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) continue;
      if (own.type == ZYDIS_OPERAND_TYPE_MEMORY) access(Action::spoil, kNowhere, own, own.size / 8);
      if (own.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
      const Slot slot = slot_of(own.reg.value);
      (slot < kFirstVector ? slots : *stale_vectors_) |= bit(slot);
    }
    if (in_->mnemonic == ZYDIS_MNEMONIC_VZEROALL) *stale_vectors_ |= 0xffffULL << kFirstVector;
    if (slots != 0 || flags_ != 0)
      emit({.action = Action::forget, .constant = slots, .flags = flags_});
  }

  Block* block_;
  const Instruction* in_;
  std::uint64_t* stale_vectors_;
  std::uint32_t flags_ = 0;
  Slot temporaries_ = 0;
};

// Most flags are overwritten before anything tests them.
void simplify(std::vector<Step>& steps) {
  std::uint32_t needed = kAllFlags;
  for (Step& step : std::views::reverse(steps)) {
    step.flags &= needed;
    needed = step.action == Action::choose ? kAllFlags : needed & ~step.flags;
    const bool subtracts_constant = step.action == Action::subtract && step.b == kZero;
    if (step.flags != 0 || step.bytes != 8 ||
        !(subtracts_constant || step.action == Action::add || step.action == Action::copy))
      continue;
    if (subtracts_constant) step.constant = -step.constant;
    step.action = Action::sum;
  }
}

// The emulator checks that a load's address stays the same.
bool is_linear(const Step& step) {
  if (step.to >= kFirstMask && step.to < kFirstVector) return false;
  if (step.to >= kFirstVector && step.to < kThreadBase) return true;  // Skipping forgets these.
  switch (step.action) {
    case Action::sum:
    case Action::copy:
    case Action::locate:
    case Action::load:
    case Action::load_setting:
    case Action::add:
    case Action::subtract:
      return step.bytes >= 4;
    case Action::extend:
      return step.detail == 4;
    case Action::multiply:
    case Action::shift_left:
      return step.bytes >= 4 && step.b == kZero;
    case Action::bit_and:
      return step.bytes >= 4 && step.a == step.b;
    default:
      return step.action == Action::spoil || step.action == Action::forget ||
             step.action == Action::count_lanes;
  }
}

bool is_repeated(const Instruction& instruction) {
  return (instruction.attributes &
          (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
}

}  // namespace

Block& Code::at(std::uint64_t address) {
  const auto [found, is_new] = blocks_.try_emplace(address);
  Block& block = found->second;
  if (!is_new) return block;
  block.address = address;
  std::uint64_t stale_vectors = 0;
  while (block.length < kLongestBlockBytes) {
    const auto instruction = decode(memory_, address + block.length);
    if (!instruction || is_delicate(*instruction) || is_repeated(*instruction) ||
        Translator(block, *instruction, stale_vectors).translate())
      break;
  }
  if (stale_vectors != 0) {
    block.steps.push_back({.action = Action::forget,
                           .offset = static_cast<std::uint32_t>(block.length),
                           .stale_vectors = stale_vectors});
  }
  simplify(block.steps);
  block.is_linear =
      block.exit != Block::Exit::computed && std::ranges::all_of(block.steps, is_linear);
  for (const Step& step : block.steps)
    block.written |= step.action == Action::forget ? step.constant : bit(step.to);
  return block;
}

}  // namespace rafter::sampling
