#pragma once

// One call of a user's code, which is checked only if it implements a catalogue operation.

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
  std::optional<std::uint32_t> role;  // Which of the operation's buffers it is.
};

struct UserCall {
  std::vector<UserArgument> arguments;  // In call order.
  Shape grid, block;                    // Empty, or three sides.
  std::uint32_t shared_bytes = 0;
};

// `problem` is that of the operation that it implements, if any.
Problem problem_of(const UserCall& call, Problem problem = {});

// After one call: whether it wrote outside its buffers, or left part of an output unwritten.
std::optional<std::string> find_misstep(const UserCall& call, const Workload& workload);

}  // namespace rafter
