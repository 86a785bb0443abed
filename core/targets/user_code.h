#pragma once

// A user's shader or module: from the words that describe it to a call.

#include <optional>
#include <string>
#include <vector>

#include "core/measure/user_call.h"
#include "core/model/target.h"

namespace rafter {

struct UserCode {
  Code code;
  std::vector<Shape> sizes;  // One empty shape if none was given.
  std::optional<DType> dtype;
  // As typed, since they depend on the size.
  std::optional<std::string> defines, arguments, dispatch, flops, bytes;
};

struct UserCase {
  UserCall call;
  Shape size;
  std::optional<DType> dtype;  // Whose roof bounds it.
  std::optional<double> flops, bytes;
};

// The call at one size. With no description, it is only as far as the user's own words say, which
// checks them. Throws a ParameterError.
UserCase bind_user_code(const UserCode& user, const Shape& size, const Description* description);

}  // namespace rafter
