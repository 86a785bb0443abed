#pragma once

#include <memory>

#include "collectors/cpu/evidence.h"

struct Dwfl;
struct Dwfl_Module;

namespace rafter::sampling {

// The functions of a module, from its symbols, its separate debug file and its unwind tables.
class Symbols {
 public:
  explicit Symbols(const Module& module);

  struct Function {
    std::uint64_t address = 0;  // As a disassembler shows it.
    std::string_view name;      // Mangled. Empty if it has none.
  };
  // Code that nothing describes counts as one function from the end of the one before.
  [[nodiscard]] Function function_at(std::uint64_t offset) const;
  // The file and the line.
  [[nodiscard]] std::optional<std::pair<std::string, int>> line_at(std::uint64_t offset) const;

 private:
  struct Range {
    std::uint64_t start = 0, end = 0;
    std::string_view name;
  };
  struct Segment {
    std::uint64_t offset = 0, bytes = 0, address = 0;
  };

  void read_symbols();
  [[nodiscard]] Segment segment_at(std::uint64_t offset) const;

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  std::vector<Segment> segments_;
  std::vector<Range> named_, unwound_;
};

}  // namespace rafter::sampling
