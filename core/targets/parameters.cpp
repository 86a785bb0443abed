#include "core/targets/parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/kernels/catalogue.h"
#include "core/model/shell_words.h"

namespace rafter {
namespace {

using Parameters = std::vector<ParameterSpec>;

template <class Enum>
std::vector<std::string> all_names() {
  constexpr auto kNames = enum_names(Enum{});
  return {kNames.begin(), kNames.end()};
}

// The types that an operation can be asked for in.
std::vector<std::string> operation_types() {
  std::vector<std::string> names = all_names<DType>();
  names.resize(static_cast<std::size_t>(DType::i32));
  return names;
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

ParameterSpec note() {
  return {Parameter::note, "note", ValueType::text, "TEXT", "Stored with the run", "none"};
}

ParameterSpec refresh() {
  return {Parameter::refresh, "refresh", ValueType::flag, "",
          "Measure the roofs again, instead of using the cached ones"};
}

ParameterSpec deep() {
  return {Parameter::deep, "deep", ValueType::flag, "",
          "Also count warp stalls, divergence, coalescing, bank conflicts and hit rates, and "
          "sample source lines"};
}

ParameterSpec metrics() {
  return {Parameter::metrics,
          "metrics",
          ValueType::text,
          "M,...",
          "Also read these metrics, by Nsight Compute's names",
          "none"};
}

Parameters with_counters(Parameters parameters) {
  parameters.insert(parameters.end(),
                    {{Parameter::roofline, "roofline", ValueType::flag, "",
                      "Count the bytes that L1, L2 and DRAM move, and the occupancy"},
                     deep(),
                     metrics()});
  parameters.back().advanced = true;
  return parameters;
}

Parameters with_shared(Parameters parameters) {
  const std::size_t own = parameters.size();
  parameters.insert(parameters.end(), {{Parameter::dtype, "dtype", ValueType::choice, "TYPE",
                                        "The element type", "f32", operation_types()},
                                       {Parameter::cache, "cache", ValueType::choice, "STATE",
                                        "cold drives the data out of the caches before each call",
                                        "hot", all_names<Cache>()},
                                       {Parameter::device, "device", ValueType::text, "N",
                                        "Which GPU, as `rafter doctor` numbers them", "0"},
                                       {Parameter::timeout, "timeout", ValueType::text, "TIME",
                                        "Fail an entry that takes longer than this", "60s"},
                                       note(),
                                       refresh()});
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
  for (const auto& type : operation_types()) op.choices.push_back("gemm_" + type);
  ParameterSpec side = size();
  side.example = "4096";
  return with_counters(with_shared({op, side}));
}

Parameters for_program(Parameters parameters) {
  parameters.insert(
      parameters.end(),
      {{Parameter::kernel_filter, "kernel-filter", ValueType::text, "REGEX",
        "Count and list only the kernels whose full names match, as for grep -E", "all"},
       deep(),
       {Parameter::no_counters, "no-counters", ValueType::flag, "",
        "Only trace, at least cost: times, summaries and advice, but no FLOPs, bytes or launch "
        "calls"}});
  const std::size_t plain = parameters.size();
  parameters.insert(
      parameters.end(),
      {{Parameter::trace, "trace", ValueType::flag, "",
        "Record every CUDA call, which slows the program more"},
       metrics(),
       {Parameter::replay,
        "replay",
        ValueType::choice,
        "WHEN",
        "Whether a kernel may run several times, with its memory restored, so that one launch "
        "gives all of its counters",
        "auto",
        {"auto", "always", "never"}},
       {Parameter::start_on, "start-on", ValueType::text, "EVENT",
        "What starts the capture, and then ends it: launch, signal (SIGUSR1 to rafter, or the "
        "window's button), api (cudaProfilerStart) or nvtx:NAME",
        "launch"},
       {Parameter::delay, "delay", ValueType::text, "TIME", "Capture nothing for this long",
        "none"},
       {Parameter::duration, "duration", ValueType::text, "TIME",
        "End the capture after this long. The program runs on", "until it exits"},
       {Parameter::launch_skip, "launch-skip", ValueType::text, "N",
        "Start the capture after this many launches that the filter matches", "0"},
       {Parameter::launch_count, "launch-count", ValueType::text, "N",
        "End the capture after this many launches that the filter matches", "no limit"},
       {Parameter::directory, "directory", ValueType::text, "FOLDER",
        "Run the program in this folder", "the current one"},
       note(),
       refresh()});
  for (std::size_t i = plain; i < parameters.size(); ++i) parameters[i].advanced = true;
  return parameters;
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
       with_counters(with_shared({kernels("name", "K"), size()}))},
      {TargetKind::cublas, "cuBLAS", "Run a cuBLAS operation", cublas_parameters()},
      {TargetKind::binary, "Program", "Run a program once, and place every kernel that it launches",
       for_program({{Parameter::program, "program", ValueType::file, "PATH", "The program to run"},
                    {Parameter::arguments, "arguments", ValueType::words, "ARGS", "Its arguments",
                     "none"}})},
      {TargetKind::python, "Python script",
       "Run a Python script once, and place every kernel that it launches",
       for_program(
           {{Parameter::arguments, "script", ValueType::words, "SCRIPT",
             "The script and its arguments, after an interpreter or a launcher such as torchrun if "
             "it needs one"}})},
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
  std::string tail;
  for (const ParameterSpec& spec : target_spec(target.kind).parameters) {
    const auto value = target.values.find(spec.id);
    if (value == target.values.end() || spec.id == Parameter::note) continue;
    if (spec.type == ValueType::words) {
      tail = " -- " + shell_line(split_shell_line(value->second));
      continue;
    }
    if (!spec.positional()) command += " --" + spec.flag;
    if (spec.type != ValueType::flag) command += " " + shell_word(value->second);
  }
  return command + tail;
}

}  // namespace rafter
