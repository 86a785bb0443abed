#pragma once

// The syntax of --args. Every function throws a usage Error that names the mistake.

#include <string>
#include <string_view>
#include <vector>

#include "core/measure/user_call.h"
#include "core/model/expression.h"

namespace rafter {

// "n=1024,alpha=f32:2.5,x=f32[n],y=out:f32[n]". Each number becomes a variable for what follows.
// The name of one of an operation's `roles` stands for it.
std::vector<UserArgument> parse_arguments(std::string_view text, NamedValues& variables,
                                          const std::vector<UserArgument>& roles = {});

// Those of NAME=VALUE that have numbers.
NamedValues values_of(const std::vector<std::string>& defines);

// An expression whose value must be a whole number from 1 to `most`.
std::uint64_t evaluate_count(std::string_view text, const NamedValues& variables,
                             std::uint64_t most);

}  // namespace rafter
