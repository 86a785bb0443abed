#include "core/targets/parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/kernels/catalogue.h"

namespace rafter {
namespace {

using Parameters = std::vector<ParameterSpec>;

template <class Enum>
std::vector<std::string> all_names() {
  constexpr auto kNames = enum_names(Enum{});
  return {kNames.begin(), kNames.end()};
}

ParameterSpec kernels(const char* flag, const char* placeholder) {
  return {.id = Parameter::kernels,
          .flag = flag,
          .type = ValueType::choices,
          .placeholder = placeholder,
          .help = "The built-in kernels to run",
          .choices = operation_names(),
          .example = "gemm"};
}

ParameterSpec size() {
  return {.id = Parameter::size,
          .flag = "size",
          .placeholder = "S",
          .help =
              "Elements of a vector, or a matrix's side or shape: 1024, 64M, 512x1024x256, "
              "a list 256,512 or a doubling sweep 64..4096",
          .example = "1024"};
}

ParameterSpec arch() {
  return {.id = Parameter::arch,
          .flag = "arch",
          .type = ValueType::choice,
          .placeholder = "A",
          .help = "The instruction set",
          .fallback = "the widest",
          .choices = {"sse2", "avx2", "avx512", "neon"}};
}

ParameterSpec threads(const char* fallback) {
  return {.id = Parameter::threads,
          .flag = "threads",
          .placeholder = "N|auto",
          .help = "CPU threads; auto is one for each core that this process may use",
          .fallback = fallback};
}

Parameters with_shared(Parameters parameters) {
  const std::size_t own = parameters.size();
  parameters.insert(
      parameters.end(),
      {{Parameter::dtype, "dtype", ValueType::choice, "TYPE", "The element type", "f32",
        all_names<DType>()},
       {Parameter::cache, "cache", ValueType::choice, "STATE",
        "cold drives the data out of the caches before each call", "hot", all_names<Cache>()},
       {Parameter::device, "device", ValueType::text, "N",
        "Which GPU, as `rafter doctor` numbers them", "0"},
       {Parameter::timeout, "timeout", ValueType::text, "TIME",
        "Fail an entry that takes longer than this", "60s"},
       {Parameter::note, "note", ValueType::text, "TEXT", "Stored with the run", "none"},
       {Parameter::refresh, "refresh", ValueType::flag, "",
        "Measure the roofs again, instead of using the cached ones"}});
  for (std::size_t i = own + 1; i < parameters.size(); ++i) parameters[i].advanced = true;
  return parameters;
}

Parameters roofline_parameters() {
  ParameterSpec points = kernels("kernels", "A,B");
  points.help = "Built-in kernels to place under the roofs";
  points.fallback = "none";
  points.example = "";
  ParameterSpec sizes = size();
  sizes.fallback = "each kernel's own";
  sizes.example = "";
  return with_shared({{Parameter::backends, "target", ValueType::choice, "cpu|BACKEND",
                       "The device whose roofs to measure", "every device"},
                      points,
                      sizes,
                      threads("1 and auto")});
}

Parameters cublas_parameters() {
  ParameterSpec op = kernels("op", "OP");
  op.help = "The operations to run; gemm_bf16 is short for gemm with --dtype bf16";
  for (const auto& type : all_names<DType>()) op.choices.push_back("gemm_" + type);
  ParameterSpec side = size();
  side.example = "4096";
  return with_shared({op, side});
}

std::string shell_word(const std::string& word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/=+@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::span<const TargetSpec> target_specs() {
  static const std::vector<TargetSpec> specs{
      {TargetKind::roofline, "Machine roofline", "Measure this machine's roofs",
       roofline_parameters()},
      {TargetKind::compare, "Compare backends", "Run a kernel on several backends",
       with_shared({kernels("kernel", "F"),
                    size(),
                    {Parameter::backends, "backends", ValueType::choices, "A,B",
                     "The backends to compare", "every available one"},
                    {Parameter::reference, "reference", ValueType::choice, "BACKEND",
                     "The backend that speed-ups are against", "the first"},
                    threads("1; parallel: auto")})},
      {TargetKind::scalar, "CPU scalar", "Run a kernel on one core, unvectorised",
       with_shared({kernels("function", "F"), size()})},
      {TargetKind::simd, "CPU SIMD", "Run a kernel on one core's vector unit",
       with_shared({kernels("function", "F"), size(), arch()})},
      {TargetKind::parallel, "CPU parallel", "Run a kernel on several cores",
       with_shared({kernels("function", "F"), size(), threads("auto"), arch()})},
      {TargetKind::kernel, "CUDA kernel", "Run a CUDA kernel",
       with_shared({kernels("name", "K"), size()})},
      {TargetKind::cublas, "cuBLAS", "Run a cuBLAS operation", cublas_parameters()},
  };
  return specs;
}

const TargetSpec& target_spec(TargetKind kind) {
  return *std::ranges::find(target_specs(), kind, &TargetSpec::kind);
}

Target example_target(const TargetSpec& spec) {
  Target target{spec.kind};
  for (const ParameterSpec& parameter : spec.parameters) {
    if (!parameter.example.empty()) target.values[parameter.id] = parameter.example;
  }
  return target;
}

std::string command_line(const Target& target) {
  std::string command = fmt::format(
      "rafter {}{}", target.kind == TargetKind::roofline ? "" : "profile ", name_of(target.kind));
  for (const ParameterSpec& spec : target_spec(target.kind).parameters) {
    const auto value = target.values.find(spec.id);
    if (value == target.values.end() || spec.id == Parameter::note) continue;
    command += " --" + spec.flag;
    if (spec.type != ValueType::flag) command += " " + shell_word(value->second);
  }
  return command;
}

}  // namespace rafter
