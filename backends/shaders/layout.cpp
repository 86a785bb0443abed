#include "backends/shaders/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace rafter::shaders {
namespace {

// Nobody sets more numbers than this by name, so a larger block is filled like a buffer.
constexpr std::size_t kMostScalars = 64;

void collect_dtypes(const Layout& layout, std::set<std::string>& dtypes) {
  if (!layout.dtype.empty()) dtypes.insert(layout.dtype);
  if (layout.element) collect_dtypes(*layout.element, dtypes);
  for (const auto& member : layout.members) collect_dtypes(*member.type, dtypes);
}

// Stops one past kMostScalars.
void collect_scalars(const Layout& layout, const std::string& path, std::uint64_t offset,
                     std::vector<Scalar>& scalars) {
  if (scalars.size() > kMostScalars) return;
  if (!layout.dtype.empty()) scalars.push_back({path, layout.dtype, offset});
  for (std::uint64_t i = 0; i < std::min<std::uint64_t>(layout.count, kMostScalars + 1); ++i) {
    collect_scalars(*layout.element, fmt::format("{}.{}", path, i), offset + (i * layout.stride),
                    scalars);
  }
  for (const auto& member : layout.members) {
    collect_scalars(*member.type, path.empty() ? member.name : path + "." + member.name,
                    offset + member.offset, scalars);
  }
}

}  // namespace

Layout number_layout(char kind, std::uint64_t bytes) {
  return {.bytes = bytes, .dtype = fmt::format("{}{}", kind, 8 * bytes)};
}

Layout vector_layout(const Layout& number, std::uint64_t size, std::uint64_t stride) {
  Layout vector{.bytes = size * stride};
  const auto type = std::make_shared<Layout>(number);
  for (const char name : std::string_view("xyzw").substr(0, size))
    vector.members.push_back({{name}, vector.members.size() * stride, type});
  return vector;
}

Layout array_layout(Layout element, std::uint64_t count, std::uint64_t stride) {
  return {.bytes = count * stride,
          .element = std::make_shared<Layout>(std::move(element)),
          .stride = stride,
          .count = count};
}

Binding laid_out(Binding binding, const Layout& layout) {
  std::set<std::string> dtypes;
  collect_dtypes(layout, dtypes);
  if (dtypes.size() == 1) binding.dtype = *dtypes.begin();
  binding.fixed_bytes = layout.bytes;
  const Layout& last = layout.members.empty() ? layout : *layout.members.back().type;
  if (last.element && last.count == 0) binding.element_bytes = last.stride;

  if (binding.access == Access::uniform) {
    collect_scalars(layout, layout.members.empty() ? binding.name : "", 0, binding.scalars);
    if (binding.scalars.size() > kMostScalars) binding.scalars.clear();
  }
  return binding;
}

}  // namespace rafter::shaders
