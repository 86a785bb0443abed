#include "core/targets/user_code.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/model/quantity.h"
#include "core/model/spelling.h"
#include "core/targets/arguments.h"
#include "core/targets/parameters.h"

namespace rafter {
namespace {

constexpr std::uint64_t kUsualInvocations = 1 << 20;

void blame(Parameter parameter, const char* flag, const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    throw ParameterError(parameter, flag, error);
  }
}

double product_of(const Shape& sides) {
  return std::accumulate(sides.begin(), sides.end(), 1.0, [](double all, std::uint64_t side) {
    return all * static_cast<double>(side);
  });
}

// The sides are m, n and k, as a product's are. One stands for all three.
void add_size(const Shape& size, Variables& variables) {
  for (std::size_t i = 0; i < (size.size() == 1 ? 3 : size.size()); ++i)
    variables.try_emplace({"mnk"[i]}, static_cast<double>(size[i % size.size()]));
}

// Enough elements for a vector, a matrix, or any operand of a product.
double usual_length(const Shape& size) {
  return product_of(size) / (size.size() == 3 ? static_cast<double>(std::ranges::min(size)) : 1);
}

Shape read_grid(const std::string& text, const Variables& variables) {
  Shape grid;
  for (const std::string& side : split(text, ","))
    grid.push_back(evaluate_count(side, variables, std::numeric_limits<std::int32_t>::max()));
  if (grid.size() > 3) throw Error(Fault::usage, "it has at most three sides");
  grid.resize(3, 1);
  return grid;
}

// An invocation for each element, with x running along the rows.
Shape covering_grid(const Shape& size, const Shape& block) {
  if (block[2] > 1 || (block[1] > 1 && size.size() == 1)) {
    throw Error(Fault::usage, fmt::format("workgroups of {} need one", fmt::join(block, "x")),
                block[2] > 1 ? "" : "Or give the size as ROWSxCOLUMNS.");
  }
  return read_grid(size.size() == 1 ? fmt::format("ceil({}/{})", size[0], block[0])
                                    : fmt::format("ceil({}/{}),ceil({}/{})", size[1], block[0],
                                                  size[0], block[1]),
                   {});
}

std::optional<DType> type_of(const Declared& declared) {
  return from_name<DType>(declared.dtype.value_or(""));
}

UserArgument usual_buffer(const Declared& declared, double length) {
  // Random bits in a struct's integers could be any count or index.
  const DType type = type_of(declared).value_or(DType::u32);
  const double bytes = static_cast<double>(declared.fixed_bytes) +
                       (length * static_cast<double>(declared.element_bytes));
  return {declared.name, ArgumentKind::buffer,
          std::ceil(bytes / static_cast<double>(bytes_of(type))), type,
          declared.dtype ? Fill::random : Fill::zero};
}

void require_match(const Declared& declared, const UserArgument& given) {
  const auto refuse = [&](const std::string& what) {
    throw Error(Fault::usage, fmt::format("the code's {} {}", declared.name, what));
  };
  const bool buffer = declared.kind == ArgumentKind::buffer;
  const auto type = type_of(declared);
  if (buffer != (given.kind == ArgumentKind::buffer))
    refuse(buffer ? "is a buffer" : "is a number");
  if (type && given.type && given.type != type) refuse(fmt::format("is {}", name_of(*type)));
  if (buffer) {
    const std::uint64_t least = declared.fixed_bytes + declared.element_bytes;
    if (given.value * static_cast<double>(bytes_of(given.type.value())) <
        static_cast<double>(least))
      refuse(fmt::format("needs at least {} bytes", least));
  } else if (declared.kind == ArgumentKind::integer) {
    if (given.value != std::trunc(given.value)) refuse("is an integer");
    const double least = type == DType::i32 ? -0x1p31 : 0;
    if (type && (given.value < least || given.value >= least + 0x1p32))
      refuse(fmt::format("is {}, which cannot hold {}", name_of(*type), given.value));
  }
}

// The declared arguments, with the user's values or else the usual ones.
std::vector<UserArgument> complete(const std::vector<Declared>& parameters,
                                   const std::vector<UserArgument>& given, const Shape& size,
                                   const Variables& variables) {
  std::vector<std::string> names{"n"};
  for (const Declared& declared : parameters) names.push_back(declared.name);
  for (const UserArgument& argument : given) require_known("argument", argument.name, names);

  std::vector<UserArgument> arguments;
  std::vector<std::string> missing;
  for (const Declared& declared : parameters) {
    const auto own = std::ranges::find(given, declared.name, &UserArgument::name);
    if (own != given.end()) {
      arguments.push_back(*own);
    } else if (declared.kind == ArgumentKind::buffer) {
      arguments.push_back(usual_buffer(declared, usual_length(size)));
    } else if (const auto known = variables.find(declared.name); known != variables.end()) {
      arguments.push_back({declared.name, declared.kind, known->second});
    } else {
      missing.push_back(declared.name);
      continue;
    }
    require_match(declared, arguments.back());
    arguments.back().kind = declared.kind;
  }
  if (missing.empty()) return arguments;
  throw Error(Fault::usage, fmt::format("the code needs a value for {}", fmt::join(missing, ", ")),
              fmt::format("Add {}=VALUE. The size is n.", fmt::join(missing, "=VALUE,")));
}

// That of the largest buffer of reals.
std::optional<DType> dominant_type(const std::vector<UserArgument>& arguments) {
  const auto reals = [](const UserArgument& argument) {
    const bool counts = argument.kind == ArgumentKind::buffer && !is_integer(argument.type.value());
    return counts ? argument.value : 0;
  };
  const auto largest = std::ranges::max_element(arguments, {}, reals);
  return largest != arguments.end() && reals(*largest) > 0 ? largest->type : std::nullopt;
}

std::optional<double> declared_work(Parameter parameter, const char* flag,
                                    const std::optional<std::string>& text,
                                    const Variables& variables) {
  std::optional<double> work;
  blame(parameter, flag, [&] {
    if (text) work = evaluate(*text, variables);
    if (work && *work < 0) throw Error(Fault::usage, fmt::format("'{}' is negative", *text));
  });
  return work;
}

}  // namespace

UserCase bind_user_code(const UserCode& user, const Shape& size, const Description* description) {
  UserCase bound{.size = size};
  auto& [arguments, grid] = bound.call;
  Variables variables;
  add_size(size, variables);
  blame(Parameter::defines, "--define",
        [&] { parse_defines(user.defines.value_or(""), variables); });
  blame(Parameter::call, "--args", [&] {
    if (user.arguments) arguments = parse_arguments(*user.arguments, variables);
    if (size.empty() && variables.contains("n"))
      bound.size = {evaluate_count("n", variables, kMaxExtent)};
  });

  const Shape block = description == nullptr ? Shape() : description->variants.at(0).block;
  blame(Parameter::dispatch, "--dispatch", [&] {
    if (user.dispatch) grid = read_grid(*user.dispatch, variables);
    if (block.empty()) return;
    if (bound.size.empty()) {
      const double invocations = std::min(product_of(grid) * product_of(block), 0x1p63);
      bound.size = {grid.empty() ? kUsualInvocations : static_cast<std::uint64_t>(invocations)};
    }
    if (grid.empty()) grid = covering_grid(bound.size, block);
  });
  // A shader's own workgroups can be what gives n its value.
  if (description == nullptr && bound.size.empty()) bound.size = {kUsualInvocations};
  add_size(bound.size, variables);
  if (!block.empty() || (description != nullptr && !description->parameters.empty())) {
    blame(Parameter::call, "--args",
          [&] { arguments = complete(description->parameters, arguments, bound.size, variables); });
  }
  bound.dtype = user.dtype ? user.dtype : dominant_type(arguments);
  bound.flops = declared_work(Parameter::flops, "--flops", user.flops, variables);
  bound.bytes = declared_work(Parameter::bytes, "--bytes", user.bytes, variables);
  return bound;
}

}  // namespace rafter
