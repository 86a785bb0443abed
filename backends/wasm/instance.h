#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/wasm/linear_memory.h"

namespace rafter::wasm {

// An exported function, valid while its instance is.
class Function {
 public:
  Function(c::Context* context, const c::Handle& handle, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<c::ValueKind>& parameters() const { return parameters_; }
  // How many values a call needs room for.
  [[nodiscard]] std::size_t slots() const { return slots_; }

  // The results replace the arguments, whose kinds nothing checks. Throws if it traps.
  void call(std::span<c::Value> values) const;

 private:
  c::Context* context_;
  c::Handle handle_;
  std::string name_;
  std::vector<c::ValueKind> parameters_;
  std::size_t slots_;
};

// A module, compiled and started. It may import WASI, which gives it no files, input or output.
class Instance {
 public:
  // `source` is binary or text, and messages call it `name`.
  Instance(std::string_view source, std::string name);

  [[nodiscard]] std::vector<std::string> function_names() const;
  // These throw a usage Error if the module does not export one.
  [[nodiscard]] Function function(const std::string& name) const;
  [[nodiscard]] LinearMemory& memory();

 private:
  void read_exports(const c::Handle& instance);

  std::string name_;
  std::unique_ptr<c::Store, void (*)(c::Store*)> store_;
  c::Context* context_;
  std::map<std::string, c::Handle> functions_;
  std::optional<LinearMemory> memory_;
};

}  // namespace rafter::wasm
