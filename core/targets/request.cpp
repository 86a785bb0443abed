#include "core/targets/request.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/kernels/catalogue.h"
#include "core/model/quantity.h"
#include "core/model/spelling.h"
#include "core/targets/parameters.h"

namespace rafter {
namespace {

// Reads a target's values, and blames any Error on the parameter that was being read.
class Reader {
 public:
  explicit Reader(const Target& target) : target_(&target) {}

  // Calls `use` with the value, if there is one or the default is one too.
  void read(Parameter id, const auto& use, bool default_is_value = false) const {
    const auto& specs = target_spec(target_->kind).parameters;
    const auto spec = std::ranges::find(specs, id, &ParameterSpec::id);
    if (spec == specs.end()) return;
    try {
      if (const auto value = target_->values.find(id); value != target_->values.end()) {
        check_choices(*spec, value->second);
        use(value->second);
      } else if (spec->required()) {
        throw Error(Fault::usage, "a value is required", spec->help + ".");
      } else if (default_is_value) {
        use(spec->fallback);
      }
    } catch (const Error& error) {
      throw ParameterError(id, spec->flag, error);
    }
  }

 private:
  static void check_choices(const ParameterSpec& spec, const std::string& value) {
    if (value.empty() && spec.type == ValueType::choices)
      throw Error(Fault::usage, "choose at least one");
    if (spec.choices.empty()) return;
    const bool several = spec.type == ValueType::choices;
    for (const auto& name : several ? split(value, ",") : std::vector{value}) {
      require_known(spec.id == Parameter::kernels ? "kernel" : "choice", name, spec.choices);
    }
  }

  const Target* target_;
};

std::vector<std::string> distinct_names(const std::string& list) {
  std::vector<std::string> names;
  for (auto& name : split(list, ",")) {
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names;
}

// A kernel's name may end with its type, as in gemm_bf16.
Case named_case(const std::string& name, std::optional<DType> dtype) {
  const auto cut = name.rfind('_');
  const auto own = cut == std::string::npos ? std::nullopt : from_name<DType>(name.substr(cut + 1));
  if (own && dtype && own != dtype) {
    throw Error(Fault::usage, fmt::format("{} contradicts --dtype {}", name, name_of(*dtype)));
  }
  const Operation& operation = find_operation(own ? name.substr(0, cut) : name);
  return {&operation, own.value_or(dtype.value_or(DType::f32)),
          complete_shape(operation, {operation.default_extent})};
}

std::vector<Case> read_cases(const Reader& reader) {
  std::optional<DType> dtype;
  reader.read(Parameter::dtype, [&](const auto& text) { dtype = from_name<DType>(text); });
  std::vector<Case> cases;
  reader.read(Parameter::kernels, [&](const auto& text) {
    for (const auto& name : distinct_names(text)) cases.push_back(named_case(name, dtype));
  });
  reader.read(Parameter::size, [&](const auto& text) {
    const auto sizes = parse_sizes(text);
    if (cases.empty()) throw Error(Fault::usage, "no kernel is chosen", "Add --kernels.");
    std::vector<Case> sized;
    for (const auto& [operation, type, unused] : cases) {
      for (const Shape& size : sizes) {
        sized.push_back({operation, type, complete_shape(*operation, size)});
        operation->problem(sized.back().shape, type);  // Refuses a size that overflows.
      }
    }
    cases = std::move(sized);
  });
  return cases;
}

}  // namespace

Request resolve(const Target& target) {
  // Far above any machine. The worker holds both to the real limits.
  constexpr std::uint64_t kMostThreadsOrDevices = 1 << 16;
  const auto count = [](const std::string& text, std::uint64_t least) {
    return static_cast<std::uint32_t>(parse_integer(text, least, kMostThreadsOrDevices));
  };
  const Reader reader(target);
  Request request{.kind = target.kind, .cases = read_cases(reader)};
  reader.read(Parameter::backends,
              [&](const auto& text) { request.backends = distinct_names(text); });
  reader.read(Parameter::reference, [&](const auto& text) { request.reference = text; });
  reader.read(Parameter::arch, [&](const auto& text) { request.arch = text; });
  reader.read(Parameter::threads, [&](const auto& text) {
    request.threads = text == "auto" ? Request::kAllThreads : count(text, 1);
  });
  reader.read(Parameter::device, [&](const auto& text) { request.device = count(text, 0); });
  reader.read(Parameter::cache,
              [&](const auto& text) { request.cache = from_name<Cache>(text).value(); });
  reader.read(
      Parameter::timeout, [&](const auto& text) { request.timeout_ns = parse_duration_ns(text); },
      true);
  reader.read(Parameter::refresh, [&](const auto&) { request.refresh = true; });
  reader.read(Parameter::note, [&](const auto& text) { request.note = text; });

  if (target.kind == TargetKind::kernel) {
    request.backends = {"cuda"};
  } else if (target.kind == TargetKind::simd) {
    if (request.arch) request.backends = {*std::exchange(request.arch, std::nullopt)};
  } else if (target.kind != TargetKind::roofline && target.kind != TargetKind::compare) {
    request.backends = {std::string(name_of(target.kind))};
  }
  return request;
}

}  // namespace rafter
