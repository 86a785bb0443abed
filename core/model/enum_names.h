#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace rafter {

// An enum gets its spelling in files and on the command line from an overload of enum_names(),
// which lists the names in the enumerators' order.
template <class... Names>
constexpr auto name_list(Names... names) {
  return std::array<std::string_view, sizeof...(Names)>{names...};
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return enum_names(Enum{})[static_cast<std::size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  constexpr auto kNames = enum_names(Enum{});
  const auto found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Enum>(found - kNames.begin());
}

}  // namespace rafter
