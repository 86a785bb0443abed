#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "backends/wasm/wasmtime.h"

namespace rafter::wasm {

// Room for buffers in a module's memory. It uses only pages that it has itself added, so it cannot
// clash with the module's data, stack or allocator.
class LinearMemory {
 public:
  // All that 32-bit addresses reach.
  static constexpr std::uint64_t kMostBytes = std::uint64_t{4} << 30;

  LinearMemory(c::Context* context, const c::Handle& memory);

  // A cpu::Mapper, whose results must not outlive this object.
  std::shared_ptr<std::byte> map(std::size_t bytes);

  // What the module calls a place in its memory. Null stays null.
  [[nodiscard]] std::uint32_t address(const void* place) const {
    return place == nullptr
               ? 0
               : static_cast<std::uint32_t>(static_cast<const std::byte*>(place) - base_);
  }

 private:
  void grow(std::size_t bytes);
  void add_free(std::byte* first, std::byte* end);

  c::Context* context_;
  c::Handle memory_;
  std::byte* base_;
  std::map<std::byte*, std::byte*> free_;  // The end of each range, by its start.
};

}  // namespace rafter::wasm
