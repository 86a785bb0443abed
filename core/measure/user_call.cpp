#include "core/measure/user_call.h"

#include <fmt/core.h>

#include <algorithm>

namespace rafter {
namespace {

bool is_buffer(const UserArgument& argument) { return argument.kind == ArgumentKind::buffer; }

// Other NaNs are the code's own business, and in an integer the poison is a value like any other.
std::optional<std::uint64_t> first_unwritten(const Workload& workload, std::size_t buffer,
                                             const UserArgument& output) {
  const DType type = output.type.value();
  const std::size_t width = bytes_of(type);
  const auto count = static_cast<std::uint64_t>(output.value);
  const std::uint64_t chunk = std::min<std::uint64_t>(count, 1 << 18);
  std::vector<std::byte> bytes(chunk * width);
  for (std::uint64_t first = 0; first < count && !is_integer(type); first += chunk) {
    const std::uint64_t held = std::min(chunk, count - first);
    workload.read(buffer, first * width, {bytes.data(), held * width});
    for (auto i = find_not_finite(type, bytes.data(), held); i < held; ++i) {
      const auto element = std::span(bytes).subspan(i * width, width);
      if (std::ranges::count(element, kPoison) == std::ssize(element)) return first + i;
    }
  }
  return std::nullopt;
}

}  // namespace

Problem problem_of(const UserCall& call) {
  Problem problem;
  const std::size_t scalars =
      call.arguments.size() - std::ranges::count_if(call.arguments, is_buffer);
  for (const UserArgument& argument : call.arguments) {
    problem.form.order.push_back(is_buffer(argument) ? scalars + problem.buffers.size()
                                                     : problem.scalars.size());
    if (is_buffer(argument)) {
      problem.buffers.push_back(
          {argument.type.value(), static_cast<std::uint64_t>(argument.value), argument.fill});
    } else if (argument.kind == ArgumentKind::real) {
      problem.scalars.emplace_back(argument.value);
    } else {
      problem.scalars.emplace_back(static_cast<std::int64_t>(argument.value));
    }
  }
  std::ranges::transform(call.grid, problem.form.grid.begin(),
                         [](std::uint64_t side) { return static_cast<std::uint32_t>(side); });
  return problem;
}

std::optional<std::string> find_misstep(const UserCall& call, const Workload& workload) {
  if (!workload.guards_intact()) return "it wrote outside its buffers";
  std::size_t buffer = 0;
  for (const UserArgument& argument : call.arguments) {
    if (!is_buffer(argument)) continue;
    if (argument.fill == Fill::poison) {
      if (const auto at = first_unwritten(workload, buffer, argument))
        return fmt::format("the output {}[{}] was not written", argument.name, *at);
    }
    ++buffer;
  }
  return std::nullopt;
}

}  // namespace rafter
