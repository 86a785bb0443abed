#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rafter {

// Throws a usage Error, which suggests the nearest valid name, unless `name` is one of them.
// `what` is the kind of name: "backend".
void require_known(std::string_view what, std::string_view name,
                   const std::vector<std::string>& valid);

}  // namespace rafter
