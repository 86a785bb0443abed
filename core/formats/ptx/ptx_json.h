#pragma once

#include <span>
#include <string>

#include "core/model/ptx.h"

namespace rafter {

// The kernels of all the files, in one list.
std::string ptx_to_json(std::span<const PtxFile> files);

}  // namespace rafter
