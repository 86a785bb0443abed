#pragma once

// The declarations of a WGSL module. WebGPU has no reflection, so they are read from its text,
// which a compiler must have accepted.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rafter::wgpu {

// A run of a module's tokens, which are taken from the front.
class Tokens {
 public:
  Tokens() = default;
  explicit Tokens(std::span<const std::string_view> tokens) : rest_(tokens) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::span<const std::string_view> all() const { return rest_; }
  // Empty at the end.
  [[nodiscard]] std::string_view peek() const { return empty() ? "" : rest_.front(); }
  std::string_view take();
  bool accept(std::string_view token);
  // Takes everything before the first of `ends` that is outside all brackets, or else the rest.
  Tokens until(std::initializer_list<std::string_view> ends);
  // The items of the list that `open` begins, or none if something else is next.
  std::vector<Tokens> list(std::string_view open, std::string_view close);

 private:
  std::span<const std::string_view> rest_;
};

// Of a module or of a structure.
struct Declaration {
  std::string_view keyword, name;
  std::map<std::string_view, std::vector<Tokens>> attributes;
  std::vector<Tokens> space;  // A variable's address space and access.
  Tokens type;
  Tokens value;  // An initialiser, or all of a function.
  std::vector<Declaration> members;
};

class Module {
 public:
  // It refers to `text` for as long as it lasts.
  explicit Module(std::string_view text);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  [[nodiscard]] const std::vector<Declaration>& declarations() const { return declarations_; }
  // Null if there is none.
  [[nodiscard]] const Declaration* find(std::string_view name) const;

 private:
  std::vector<std::string_view> tokens_;
  std::vector<Declaration> declarations_;
};

}  // namespace rafter::wgpu
