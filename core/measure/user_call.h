#pragma once

// One call of a user's code, which has no reference to be checked against.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/measure/workload.h"

namespace rafter {

struct UserArgument {
  std::string name;
  ArgumentKind kind = ArgumentKind::integer;
  double value = 0;  // A scalar's, or a buffer's number of elements.
  std::optional<DType> type;
  Fill fill = Fill::random;
};

struct UserCall {
  std::vector<UserArgument> arguments;  // In call order.
  Shape grid;                           // Empty, or three sides.
};

Problem problem_of(const UserCall& call);

// After one call: whether it wrote outside its buffers, or left part of an output unwritten.
std::optional<std::string> find_misstep(const UserCall& call, const Workload& workload);

}  // namespace rafter
