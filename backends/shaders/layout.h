#pragma once

#include <memory>

#include "backends/shaders/shader.h"

namespace rafter::shaders {

// Where the numbers of a type lie in a buffer. It is a number, an array, or has members.
struct Layout {
  struct Member {
    std::string name;
    std::uint64_t offset;
    std::shared_ptr<const Layout> type;
  };

  std::uint64_t bytes = 0;  // Without an array of open length.
  std::string dtype;        // Of a number: "f32", "u16".
  std::vector<Member> members;
  std::shared_ptr<const Layout> element;
  std::uint64_t stride = 0;
  std::uint64_t count = 0;  // 0 for an array of open length.
};

Layout number_layout(char kind, std::uint64_t bytes);
// Its members are x, y, z and w, `stride` bytes apart.
Layout vector_layout(const Layout& number, std::uint64_t size, std::uint64_t stride);
Layout array_layout(Layout element, std::uint64_t count, std::uint64_t stride);

// `binding` with the type, the sizes and the scalars of what it holds.
Binding laid_out(Binding binding, const Layout& layout);

}  // namespace rafter::shaders
