#pragma once

// Turns a struct into JSON and back from one list of its fields: an overload of
//   void fields(auto& field, Is<Struct> auto& value) { field("key", value.member); ... }
// Optional members and collections may be missing or null, and unknown keys are passed over.

#include <cmath>
#include <concepts>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/model/enum_names.h"
#include "core/model/error.h"

namespace rafter {

using Json = nlohmann::ordered_json;

// Throws a usage Error that says where the text is not JSON, or that it is nested too deep.
Json parse_json(std::string_view text);

template <class T, class Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

// A third argument of field(), for a member that then keeps its default.
inline constexpr bool kMayBeMissing = true;

// Points at a member that may be negative.
template <class Number>
struct Signed {
  Number* number;
};

// A value of the wrong kind. `path` grows as the exception leaves each object and array.
struct Mismatch : std::exception {
  explicit Mismatch(std::string wanted) : expected(std::move(wanted)) {}
  std::string expected;
  std::string path;
};

// Text that is not UTF-8, such as a note typed in another encoding, gets replacement characters.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
Json to_json_value(const T& value) {
  if constexpr (kIsA<T, std::optional>) {
    return value ? to_json_value(*value) : Json();
  } else if constexpr (kIsA<T, Signed>) {
    return *value.number;
  } else if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    // Counts such as FLOPs read better, and compare equal elsewhere, without a fraction.
    const bool whole = std::abs(value) < 0x1p53 && value == std::trunc(value);
    return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (kIsA<T, std::vector>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(to_json_value(item));
    return array;
  } else if constexpr (kIsA<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) {
      object[to_json_value(key).template get<std::string>()] = to_json_value(item);
    }
    return object;
  } else {
    Json object = Json::object();
    auto field = [&](const char* key, const auto& member, bool = false) {
      object[key] = to_json_value(member);
    };
    fields(field, value);
    return object;
  }
}

template <class T>
void from_json_value(const Json& json, T& value);

template <class T>
void from_json_at(const Json& json, T& value, const auto& step) {
  try {
    from_json_value(json, value);
  } catch (Mismatch& mismatch) {
    if constexpr (std::is_integral_v<std::decay_t<decltype(step)>>) {
      mismatch.path.insert(0, "[" + std::to_string(step) + "]");
    } else {
      mismatch.path.insert(0, std::string(".") + step);
    }
    throw;
  }
}

template <class T>
void from_json_value(const Json& json, T& value) {
  if constexpr (kIsA<T, std::optional>) {
    if (!json.is_null()) from_json_value(json, value.emplace());
  } else if constexpr (kIsA<T, Signed>) {
    if (!json.is_number()) throw Mismatch("a number");
    json.get_to(*value.number);
  } else if constexpr (std::is_enum_v<T>) {
    const auto named = json.is_string() ? from_name<T>(json.get<std::string>()) : std::nullopt;
    if (!named) {
      std::string choices;
      for (const auto name : enum_names(T{})) (choices += choices.empty() ? "" : ", ") += name;
      throw Mismatch("one of " + choices);
    }
    value = *named;
  } else if constexpr (std::same_as<T, bool>) {
    if (!json.is_boolean()) throw Mismatch("true or false");
    value = json.get<bool>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    // No quantity in a report is negative. Tools that rewrite JSON turn 1 into 1.0.
    const double number = json.is_number() ? json.get<double>() : -1;
    if (number < 0) throw Mismatch("a number that is not negative");
    if (std::is_integral_v<T> &&
        (number != std::trunc(number) ||
         number >= static_cast<double>(std::numeric_limits<T>::max()) + 1)) {
      throw Mismatch("a whole number up to " + std::to_string(std::numeric_limits<T>::max()));
    }
    value = json.get<T>();
  } else if constexpr (std::same_as<T, std::string>) {
    if (!json.is_string()) throw Mismatch("text");
    value = json.get<std::string>();
  } else if constexpr (kIsA<T, std::vector>) {
    if (!json.is_null() && !json.is_array()) throw Mismatch("a list");
    for (std::size_t i = 0; i < json.size(); ++i) from_json_at(json[i], value.emplace_back(), i);
  } else {
    if (!json.is_null() && !json.is_object()) throw Mismatch("an object");
    if constexpr (kIsA<T, std::map>) {
      for (const auto& item : json.items()) {
        typename T::key_type key{};
        from_json_value(Json(item.key()), key);
        from_json_at(item.value(), value[key], item.key());
      }
    } else {
      auto field = [&](const char* key, auto& member, bool may_be_missing = false) {
        static const Json missing;
        const auto found = json.find(key);
        if (found == json.end() && may_be_missing) return;
        from_json_at(found == json.end() ? missing : *found, member, key);
      };
      fields(field, value);
    }
  }
}

// Throws a usage Error that names the first value of the wrong kind.
template <class T>
T from_json(const Json& json) {
  try {
    T value{};
    from_json_value(json, value);
    return value;
  } catch (const Mismatch& mismatch) {
    throw Error(Fault::usage, (mismatch.path.empty() ? "the value" : mismatch.path.substr(1)) +
                                  " must be " + mismatch.expected);
  }
}

}  // namespace rafter
