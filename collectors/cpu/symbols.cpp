#include "collectors/cpu/symbols.h"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstring>

namespace rafter::sampling {
namespace {

const Dwfl_Callbacks kCallbacks{.find_debuginfo = dwfl_standard_find_debuginfo};

// Calls `found` with the start and the length of each function that .eh_frame describes.
void read_unwind_table(Elf* elf, const auto& found) {
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* name = elf_strptr(elf, names, header.sh_name);
    Elf_Data* data = name != nullptr && std::strcmp(name, ".eh_frame") == 0
                         ? elf_getdata(section, nullptr)
                         : nullptr;
    if (data == nullptr || data->d_buf == nullptr) continue;
    const auto* identity = reinterpret_cast<const unsigned char*>(elf_getident(elf, nullptr));
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0; dwarf_next_cfi(identity, data, true, at, &at, &entry) == 0;) {
      // Compilers write both in 4 bytes, and the start relative to itself.
      std::array<std::int32_t, 2> span{};
      if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 8) continue;
      std::memcpy(span.data(), entry.fde.start, sizeof span);
      found(header.sh_addr + (entry.fde.start - static_cast<const std::uint8_t*>(data->d_buf)) +
                span[0],
            span[1]);
    }
  }
}

}  // namespace

Symbols::Symbols(const Module& module) : session_(dwfl_begin(&kCallbacks), dwfl_end) {
  if (module.file.get() < 0) return;
  // With it, elfutils would go to the network for each missing debug file.
  unsetenv("DEBUGINFOD_URLS");
  const int file = fcntl(module.file.get(), F_DUPFD_CLOEXEC, 0);
  module_ =
      dwfl_report_elf(session_.get(), module.path.c_str(), module.path.c_str(), file, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  if (module_ == nullptr) {
    close(file);
    return;
  }
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module_, &bias);
  GElf_Phdr header{};
  for (int i = 0; gelf_getphdr(elf, i, &header) != nullptr; ++i) {
    if (header.p_type == PT_LOAD)
      segments_.push_back({header.p_offset, header.p_filesz, header.p_vaddr});
  }
  read_unwind_table(elf, [&](std::uint64_t start, std::uint64_t bytes) {
    unwound_.push_back({start, start + bytes});
  });
  std::ranges::sort(unwound_, {}, &Range::start);
  read_symbols();
}

void Symbols::read_symbols() {
  for (int i = 0, count = dwfl_module_getsymtab(module_); i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name =
        dwfl_module_getsym_info(module_, i, &symbol, &start, nullptr, nullptr, nullptr);
    if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0)
      continue;
    named_.push_back({start, start + symbol.st_size, {name, std::strcspn(name, "@")}});
  }
  // Of one function's names, the plainest is kept: write, and not __libc_write.
  std::ranges::sort(named_, {}, [](const Range& own) {
    return std::tuple(own.start, own.name.find_first_not_of('_'), own.name.size(), own.name);
  });
  named_.erase(std::ranges::unique(named_, {}, &Range::start).begin(), named_.end());
}

Symbols::Segment Symbols::segment_at(std::uint64_t offset) const {
  const auto found = std::ranges::find_if(
      segments_, [&](const Segment& own) { return offset - own.offset < own.bytes; });
  return found == segments_.end() ? Segment() : *found;
}

Symbols::Function Symbols::function_at(std::uint64_t offset) const {
  const Segment segment = segment_at(offset);
  const std::uint64_t address = offset - segment.offset + segment.address;
  std::uint64_t gap = segment.address;
  for (const std::vector<Range>* ranges : {&named_, &unwound_}) {
    const auto after = std::ranges::upper_bound(*ranges, address, {}, &Range::start);
    if (after == ranges->begin()) continue;
    if (address < after[-1].end) return {after[-1].start, after[-1].name};
    gap = std::max(gap, after[-1].end);
  }
  return {gap};
}

std::optional<std::pair<std::string, int>> Symbols::line_at(std::uint64_t offset) const {
  const Segment segment = segment_at(offset);
  int number = 0;
  const char* file =
      dwfl_lineinfo(dwfl_module_getsrc(module_, offset - segment.offset + segment.address), nullptr,
                    &number, nullptr, nullptr, nullptr);
  return file == nullptr || number <= 0 ? std::nullopt : std::optional(std::pair(file, number));
}

}  // namespace rafter::sampling
