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

Problem problem_of(const UserCall& call, Problem problem) {
  const auto& arguments = call.arguments;
  const std::size_t scalars = arguments.size() - std::ranges::count_if(arguments, is_buffer);
  // The operation's buffers come after the others, since its result must be the last.
  const std::size_t others =
      arguments.size() - scalars - std::ranges::count_if(arguments, [](const UserArgument& own) {
        return own.role.has_value();
      });
  const bool checked = !problem.buffers.empty();
  problem.buffers.insert(problem.buffers.begin(), others, {});
  problem.scalars.clear();
  CallForm& form = problem.form;
  std::size_t next = 0;
  for (const UserArgument& argument : arguments) {
    if (!is_buffer(argument)) {
      form.order.push_back(problem.scalars.size());
      form.scalar_bytes.push_back(argument.type ? bytes_of(*argument.type) : 0);
      problem.scalars.push_back(argument.kind == ArgumentKind::real
                                    ? Scalar(argument.value)
                                    : Scalar(static_cast<std::int64_t>(argument.value)));
      continue;
    }
    const std::size_t at = argument.role ? others + *argument.role : next++;
    form.order.push_back(scalars + at);
    if (argument.role) {
      problem.buffers[at].fill = argument.fill;
    } else {
      // The reference knows the inputs by their order, so workspace cannot be random too.
      problem.buffers[at] = {argument.type.value(), static_cast<std::uint64_t>(argument.value),
                             checked ? Fill::zero : argument.fill};
    }
  }
  form.returns =
      checked && std::ranges::count(form.order, scalars + problem.buffers.size() - 1) == 0;
  const auto narrow = [](std::uint64_t side) { return static_cast<std::uint32_t>(side); };
  std::ranges::transform(call.grid, form.grid.begin(), narrow);
  std::ranges::transform(call.block, form.block.begin(), narrow);
  form.shared_bytes = call.shared_bytes;
  return problem;
}

std::optional<std::string> find_misstep(const UserCall& call, const Workload& workload) {
  std::size_t buffer = 0;
  for (const UserArgument& argument : call.arguments) {
    if (!is_buffer(argument)) continue;
    if (!workload.guards_intact(buffer))
      return fmt::format("it wrote outside the buffer {}", argument.name);
    if (argument.fill == Fill::poison) {
      if (const auto at = first_unwritten(workload, buffer, argument))
        return fmt::format("the output {}[{}] was not written", argument.name, *at);
    }
    ++buffer;
  }
  return std::nullopt;
}

}  // namespace rafter
