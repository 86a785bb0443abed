#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/model/enum_names.h"

namespace rafter {

enum class Fault : std::uint8_t {
  usage,        // The user's input is at fault.
  unavailable,  // The request is valid, and this machine cannot serve it.
  failed,       // Something broke.
};
constexpr auto enum_names(Fault) { return name_list("usage", "unavailable", "failed"); }

// The one exception that Rafter's own code throws. Its texts are shown to the user as they are.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message, std::string remedy = {})
      : std::runtime_error(message), fault_(fault), remedy_(std::move(remedy)) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] const std::string& remedy() const { return remedy_; }
  [[nodiscard]] std::optional<std::string> remedy_if_any() const {
    return remedy_.empty() ? std::nullopt : std::optional(remedy_);
  }

 private:
  Fault fault_;
  std::string remedy_;
};

// Any exception as an Error. One from a library is a failure with no remedy.
inline Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  return {Fault::failed, exception.what()};
}

}  // namespace rafter
