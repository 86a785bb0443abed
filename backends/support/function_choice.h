#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/model/error.h"
#include "core/model/kernel_name.h"
#include "core/model/spelling.h"

namespace rafter::plugin {

// A C++ function's name with its namespaces and template arguments, and nothing else.
inline std::string plain_name(const std::string& symbol) {
  std::string name = demangle(symbol);
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '(' && depth == 0 && i > start) return name.substr(start, i - start);
    if (name[i] == '<' || name[i] == '(') ++depth;
    if (name[i] == '>' || name[i] == ')') --depth;
    if (name[i] == ' ' && depth == 0) start = i + 1;
  }
  return name;
}

// The position of the symbol that the user means by its own name or its plain one. With no name
// there must be only one. `what` is "kernel" or "function".
inline std::size_t choose_function(const std::vector<std::string>& symbols, const char* wanted,
                                   const char* what) {
  if (symbols.empty())
    throw Error(Fault::usage, fmt::format("the file has no {}", what),
                "A template needs an instance, such as NAME<float>.");
  if (wanted == nullptr && symbols.size() == 1) return 0;
  const std::string name = wanted == nullptr ? "" : wanted;
  if (const auto exact = std::ranges::find(symbols, name); exact != symbols.end())
    return exact - symbols.begin();
  std::vector<std::string> plain(symbols.size());
  std::ranges::transform(symbols, plain.begin(), plain_name);
  if (wanted == nullptr) {
    throw Error(
        Fault::usage, fmt::format("the file has {} {}s", symbols.size(), what),
        fmt::format("Choose one with --name: {:.300}.", fmt::format("{}", fmt::join(plain, ", "))));
  }
  require_known(what, name, plain);
  std::vector<std::string> overloads;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (plain[i] == name)
      overloads.push_back(fmt::format("{} for {}", symbols[i], demangle(symbols[i])));
  }
  if (overloads.size() > 1) {
    throw Error(Fault::usage, fmt::format("{} is overloaded", name),
                fmt::format("Give its symbol: {}.", fmt::join(overloads, "; ")));
  }
  return std::ranges::find(plain, name) - plain.begin();
}

}  // namespace rafter::plugin
