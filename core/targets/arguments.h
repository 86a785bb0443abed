#pragma once

// The syntax of --args and --define. Every function throws a usage Error that names the mistake.

#include <string>
#include <string_view>
#include <vector>

#include "core/measure/user_call.h"
#include "core/model/expression.h"

namespace rafter {

// "n=1024,alpha=f32:2.5,x=f32[n],y=out:f32[n]". Each number becomes a variable for what follows.
std::vector<UserArgument> parse_arguments(std::string_view text, Variables& variables);

// "TILE=16 FAST", as NAME=VALUE. Those with numbers become variables.
std::vector<std::string> parse_defines(std::string_view text, Variables& variables);

// An expression whose value must be a whole number from 1 to `most`.
std::uint64_t evaluate_count(std::string_view text, const Variables& variables, std::uint64_t most);

}  // namespace rafter
