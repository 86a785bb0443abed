#include "core/model/expression.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/model/error.h"
#include "core/model/spelling.h"

namespace rafter {
namespace {

// NOLINTBEGIN(misc-no-recursion): the limit on the text's length bounds the depth.
class Expression {
 public:
  Expression(std::string_view text, const NamedValues& variables)
      : text_(text), rest_(text), variables_(&variables) {}

  double whole() {
    const double value = sum();
    if (!rest_.empty()) fail();
    return value;
  }

 private:
  [[noreturn]] void fail() const {
    throw Error(Fault::usage,
                rest_.empty() ? fmt::format("'{}' ends too soon", text_)
                              : fmt::format("cannot read '{}' from '{}' on", text_, rest_),
                "Write arithmetic such as 2*n^3 or ceil(n/256).");
  }

  bool take(char symbol) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  double sum() {
    for (double value = product();;) {
      const bool plus = take('+');
      if (!plus && !take('-')) return value;
      value += plus ? product() : -product();
    }
  }

  double product() {
    for (double value = power();;) {
      const bool times = take('*');
      if (!times && !take('/')) return value;
      value = times ? value * power() : value / power();
    }
  }

  double power() {
    if (take('-')) return -power();
    const double base = take('(') ? bracketed() : word();
    return take('^') ? std::pow(base, power()) : base;
  }

  double bracketed() {
    const double value = sum();
    if (!take(')')) fail();
    return value;
  }

  double word() {
    std::size_t length = 0;
    while (length < rest_.size() &&
           (std::isalnum(static_cast<unsigned char>(rest_[length])) != 0 || rest_[length] == '_'))
      ++length;
    if (length == 0 || std::isdigit(rest_[0]) != 0) return number();
    const std::string name(rest_.substr(0, length));
    rest_.remove_prefix(length);
    if (take('(')) {
      require_known("function", name, {"ceil", "floor", "sqrt", "log2"});
      const double x = bracketed();
      if (name == "ceil") return std::ceil(x);
      if (name == "floor") return std::floor(x);
      return name == "sqrt" ? std::sqrt(x) : std::log2(x);
    }
    if (const auto found = variables_->find(name); found != variables_->end()) return found->second;
    std::string known;
    for (const auto& [other, value] : *variables_) known += (known.empty() ? "" : ", ") + other;
    throw Error(Fault::usage, fmt::format("'{}' has no value", name),
                known.empty() ? "--size gives n one." : fmt::format("These have: {}.", known));
  }

  double number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{}) fail();
    rest_ = {end, rest_.end()};
    for (const int step : {0, 1, 2, 3}) {
      if (take("KMGT"[step])) return std::ldexp(value, 10 * (step + 1));
    }
    return value;
  }

  std::string_view text_, rest_;
  const NamedValues* variables_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

double evaluate(std::string_view text, const NamedValues& variables) {
  constexpr std::size_t kLongestText = 1000;
  if (text.size() > kLongestText)
    throw Error(Fault::usage, fmt::format("an expression is limited to {} bytes", kLongestText));
  const double value = Expression(text, variables).whole();
  if (!std::isfinite(value))
    throw Error(Fault::usage, fmt::format("'{}' is not a finite number", text));
  return value;
}

}  // namespace rafter
