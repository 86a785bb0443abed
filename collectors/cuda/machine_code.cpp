#include "collectors/cuda/machine_code.h"

#include <elf.h>

#include <cstring>

#include "core/model/gpu_counters.h"

namespace rafter::collector {
namespace {

// NVIDIA does not publish these encodings. The tests check them on what nvcc makes for each family.
struct Instruction {
  std::uint64_t low, high;

  // The three bits above these say whether operands are registers, constants or immediates.
  [[nodiscard]] unsigned opcode() const { return low & 0x1ff; }
  [[nodiscard]] bool flag(int bit) const { return (high >> bit & 1) != 0; }
  [[nodiscard]] bool first_operand_is_zero() const { return (low >> 24 & 0xff) == 0xff; }
};

constexpr unsigned kCallAbsolute = 0x143;

std::uint32_t traits_of(Instruction instruction, int capability) {
  // With a zero operand, the compiler uses these to load a constant or to widen a value.
  const auto half = [&](gpu::Trait trait) -> std::uint32_t {
    if (instruction.first_operand_is_zero()) return 0;
    return trait | (instruction.flag(21) ? gpu::halves_are_bf16 : 0);
  };
  const auto typed = [&](int bf16_bit, gpu::Trait f16) {
    if (instruction.flag(bf16_bit + 1)) return gpu::mma_tf32;
    return instruction.flag(bf16_bit) ? gpu::mma_bf16 : f16;
  };
  const bool hopper = capability == 90;
  switch (instruction.opcode()) {
    case 0x030:  // HADD2
      return half(gpu::half_add);
    case 0x032:  // HMUL2
      return half(gpu::half_multiply);
    case 0x031:  // HFMA2
      return half(gpu::half_fma);
    case 0x035:  // HFMA2.MMA
      return capability <= 90 ? half(gpu::half_fma) : 0;
    case 0x036:  // HMMA.884
      return capability == 75 ? gpu::warp_mma_f16 : 0;
    case 0x03c:  // HMMA
      return typed(18, gpu::warp_mma_f16);
    case 0x037:  // IMMA
      return gpu::warp_mma_i8;
    case 0x03f:  // DMMA
      return gpu::mma_f64;
    case 0x07a:  // QMMA
      return gpu::mma_fp8;
    case 0x07f:  // OMMA
      return capability >= 120 ? gpu::mma_fp4 : 0;
    case 0x1ea:  // UTCHMMA and its kin, whose types are in a register.
      return capability >= 100 ? gpu::warp_mma_f16 | gpu::mma_bf16 | gpu::mma_tf32 |
                                     gpu::group_mma_i8 | gpu::mma_fp8 | gpu::mma_fp4
                               : 0;
    case 0x1f0:  // HGMMA
      return hopper ? typed(12, gpu::group_mma_f16) : 0;
    case 0x1f1:  // IGMMA
      return hopper ? gpu::group_mma_i8 : 0;
    case 0x1f3:  // QGMMA
      return hopper ? gpu::mma_fp8 : 0;
    default:
      return 0;
  }
}

template <class Struct>
Struct read_at(std::string_view bytes, std::uint64_t offset) {
  Struct value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset) {
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  }
  return value;
}

std::string_view contents(std::string_view cubin, const Elf64_Shdr& section) {
  return section.sh_offset > cubin.size() ? "" : cubin.substr(section.sh_offset, section.sh_size);
}

struct Function {
  std::uint32_t traits = 0;
  bool calls_out = false;
};

Function scan_function(std::string_view code, int capability) {
  Function function;
  for (std::size_t at = 0; at < code.size(); at += sizeof(Instruction)) {
    const auto instruction = read_at<Instruction>(code, at);
    function.traits |= traits_of(instruction, capability);
    function.calls_out |= instruction.opcode() == kCallAbsolute;
  }
  if (capability < 75 || capability > 121) function.traits = gpu::any_arithmetic;
  return function;
}

}  // namespace

std::vector<std::pair<std::string, std::uint32_t>> scan_cubin(std::string_view cubin) {
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  if (!cubin.starts_with(ELFMAG) || header.e_machine != EM_CUDA) return {};
  const int capability =
      static_cast<int>(header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
  const auto section = [&](std::size_t i) {
    return read_at<Elf64_Shdr>(cubin, header.e_shoff + (i * sizeof(Elf64_Shdr)));
  };
  const std::string_view names = contents(cubin, section(header.e_shstrndx));

  constexpr std::string_view kCode = ".text.";
  constexpr std::string_view kParameters = ".nv.constant0.";  // Only kernels have these.
  std::vector<std::pair<std::string_view, Function>> functions;
  std::vector<std::string_view> kernels;
  std::uint32_t of_module = 0;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    std::string_view name = names.substr(std::min<std::size_t>(section(i).sh_name, names.size()));
    name = name.substr(0, name.find('\0'));
    if (name == ".debug_line") of_module |= gpu::line_information;
    if (name == ".nv_debug_info_reg_sass") of_module |= gpu::debug_build;
    if (name.starts_with(kParameters)) kernels.push_back(name.substr(kParameters.size()));
    if (name.starts_with(kCode)) {
      functions.emplace_back(name.substr(kCode.size()),
                             scan_function(contents(cubin, section(i)), capability));
    }
  }

  std::ranges::sort(kernels);
  std::uint32_t of_callees = 0;
  for (const auto& [name, function] : functions) {
    if (!std::ranges::binary_search(kernels, name)) of_callees |= function.traits;
  }
  std::vector<std::pair<std::string, std::uint32_t>> traits;
  traits.reserve(functions.size());
  for (const auto& [name, function] : functions) {
    traits.emplace_back(name, function.traits | of_module | (function.calls_out ? of_callees : 0));
  }
  return traits;
}

}  // namespace rafter::collector
