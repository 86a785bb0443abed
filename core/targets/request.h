#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/kernels/operation.h"
#include "core/model/error.h"
#include "core/model/target.h"

namespace rafter {

// One catalogue operation to run on each backend.
struct Case {
  const Operation* operation;
  DType dtype;
  Shape shape;
};

// A target, checked as far as is possible without asking the machine.
struct Request {
  static constexpr std::uint32_t kAllThreads = 0;

  TargetKind kind = TargetKind::roofline;
  std::vector<Case> cases;
  std::vector<std::string> backends;  // Those asked for by name. If none, the machine decides.
  std::optional<std::string> reference;
  std::optional<std::string> arch;
  std::optional<std::uint32_t> threads;
  std::uint32_t device = 0;
  Cache cache = Cache::hot;
  double timeout_ns = 0;
  bool refresh = false;
  std::optional<std::string> note;
};

// A usage Error that knows which parameter is at fault.
class ParameterError : public Error {
 public:
  ParameterError(Parameter parameter, const std::string& flag, const Error& cause)
      : Error(Fault::usage, "--" + flag + ": " + cause.what(), cause.remedy()),
        parameter_(parameter),
        cause_(cause.what()) {}

  [[nodiscard]] Parameter parameter() const { return parameter_; }
  // The message without the flag.
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  Parameter parameter_;
  std::string cause_;
};

// Throws a ParameterError.
Request resolve(const Target& target);

}  // namespace rafter
