#pragma once

// What kernels can do, read from their machine code, so that only those counters are collected.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rafter::collector {

// The gpu::Trait bits of each function in a cubin, by its symbol. For a family of chips whose
// instructions are not known here, every kind of arithmetic is set. Empty if it is no cubin.
std::vector<std::pair<std::string, std::uint32_t>> scan_cubin(std::string_view cubin);

}  // namespace rafter::collector
