#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace rafter::ptx {

constexpr auto character_set(std::string_view members, bool alphanumeric = false) {
  std::array<bool, 256> set{};
  for (const unsigned char c : members) set[c] = true;
  for (int c = 0; alphanumeric && c < 128; ++c)
    set[c] |= (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
  return set;
}
using CharacterSet = std::array<bool, 256>;

// NVRTC's PTX ends with a null, which programs often save with it.
inline constexpr CharacterSet kBlanks = character_set({" \t\r\n\f\0", 6});
inline constexpr CharacterSet kWordCharacters = character_set("_$%.", true);

// Walks a text once. Comments and strings are never searched.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  [[nodiscard]] std::size_t position() const { return at_; }
  [[nodiscard]] std::string_view since(std::size_t start) const {
    return text_.substr(start, at_ - start);
  }

  // The next character that is no blank or comment, or 0 at the end.
  char peek() {
    do {
      while (at_ < text_.size() && kBlanks[static_cast<unsigned char>(text_[at_])]) ++at_;
    } while (at_ < text_.size() && text_[at_] == '/' && skip_comment());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  void step() { ++at_; }
  bool take(char wanted) {
    if (peek() != wanted) return false;
    step();
    return true;
  }

  // A name, a number, a directive or an opcode with its modifiers. Empty if none comes next.
  std::string_view word() {
    peek();
    const std::size_t start = at_;
    while (true) {
      while (at_ < text_.size() && kWordCharacters[static_cast<unsigned char>(text_[at_])]) ++at_;
      if (!text_.substr(at_).starts_with("::")) return since(start);
      at_ += 2;
    }
  }

  void skip_line() { skip_past("\n"); }

  // Stops before the next of `stops`, which holds '/' and '"' too, and returns it, or 0 at the end.
  char find(const CharacterSet& stops) {
    while (true) {
      while (at_ < text_.size() && !stops[static_cast<unsigned char>(text_[at_])]) ++at_;
      if (at_ >= text_.size()) return '\0';
      if (text_[at_] == '"') {
        step();
        skip_past("\"");
      } else if (text_[at_] != '/') {
        return text_[at_];
      } else if (!skip_comment()) {
        step();
      }
    }
  }

 private:
  void skip_past(std::string_view end) {
    at_ = std::min(text_.find(end, at_), text_.size() - end.size()) + end.size();
  }

  bool skip_comment() {
    const std::string_view opening = text_.substr(at_, 2);
    if (opening != "//" && opening != "/*") return false;
    at_ += 2;
    skip_past(opening == "//" ? "\n" : "*/");
    return true;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace rafter::ptx
