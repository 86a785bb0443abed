#pragma once

#include <algorithm>
#include <string>

#include "core/model/quantity.h"
#include "core/model/spelling.h"
#include "core/targets/parameters.h"

namespace rafter {

// Reads a target's values, and blames any Error on the parameter that was being read.
class Reader {
 public:
  explicit Reader(const Target& target) : target_(&target) {}

  // Calls `use` with the value, if there is one or the default is one too.
  void read(Parameter id, const auto& use, bool default_is_value = false) const {
    const ParameterSpec* spec = find(id);
    if (spec == nullptr) return;
    try {
      if (const auto value = target_->values.find(id); value != target_->values.end()) {
        check_choices(*spec, value->second);
        use(value->second);
      } else if (spec->required()) {
        throw Error(Fault::usage, "a value is required", spec->help + ".");
      } else if (default_is_value) {
        use(spec->fallback);
      }
    } catch (const Error& error) {
      // One parameter can rule out another, which is then the one at fault.
      if (dynamic_cast<const ParameterError*>(&error) != nullptr && id != Parameter::with) throw;
      throw ParameterError(id, spec->name(), error);
    }
  }

  [[nodiscard]] bool has(Parameter id) const {
    return find(id) != nullptr && target_->values.contains(id);
  }

  [[noreturn]] void refuse(Parameter id, const std::string& why) const {
    throw ParameterError(id, find(id)->name(), Error(Fault::usage, why));
  }

  void forbid(Parameter id, const std::string& why) const {
    if (has(id)) refuse(id, why);
  }

 private:
  [[nodiscard]] const ParameterSpec* find(Parameter id) const {
    const auto& specs = target_spec(target_->kind).parameters;
    const auto spec = std::ranges::find(specs, id, &ParameterSpec::id);
    return spec == specs.end() ? nullptr : &*spec;
  }

  static void check_choices(const ParameterSpec& spec, const std::string& value) {
    if (value.empty() && spec.type == ValueType::choices)
      throw Error(Fault::usage, "choose at least one");
    if (spec.choices.empty()) return;
    const bool several = spec.type == ValueType::choices;
    for (const auto& name : several ? split(value, ",") : std::vector{value}) {
      require_known(spec.id == Parameter::kernels ? "kernel" : "choice", name, spec.choices);
    }
  }

  const Target* target_;
};

}  // namespace rafter
