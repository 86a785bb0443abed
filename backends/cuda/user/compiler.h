#pragma once

#include <string>

#include "backends/rafter_backend.h"

namespace rafter::cuda {

struct UserImage {
  std::string bytes;   // A cubin, a fatbin or PTX.
  std::string symbol;  // Set if the kernel is an instance of a template.
};

// A .ptx, .cubin or .fatbin file as it is, and any other through NVRTC, for a chip such as 90. It
// needs no GPU. Throws a usage Error with the compiler's messages.
UserImage build_user_image(const RafterCode& code, int capability);

}  // namespace rafter::cuda
