// The embedded module as a KernelSet, so that the cpu plugin's recipes can bind it.

#include <type_traits>
#include <utility>

#include "backends/wasm/instance.h"
#include "backends/wasm/programs.h"

#ifdef RAFTER_MODULE

asm(".pushsection .rodata\nrafter_module:\n.incbin \"" RAFTER_MODULE
    "\"\nrafter_module_end:\n.popsection");
// NOLINTNEXTLINE(readability-identifier-naming): they are the assembler's labels.
extern "C" [[gnu::visibility("hidden")]] const char rafter_module, rafter_module_end;

namespace rafter::wasm {
namespace {

// See module/exports.cpp.
struct Exports {
  Instance instance{{&rafter_module, &rafter_module_end}, "the built-in module"};
  LinearMemory& memory = instance.memory();
  Function gemm = instance.function("gemm");
  Function part = instance.function("part");
  Function peak = instance.function("peak");
  Function peak_operations = instance.function("peak_operations");
  Function stream = instance.function("stream");
};

Exports& exports() {
  static Exports instance;
  return instance;
}

// A parameter is an f64, an address, or an integer, whose low half is also its i32.
double call(const Function& function, auto... arguments) {
  const auto value = [&memory = exports().memory]<class T>(T argument) {
    if constexpr (std::is_floating_point_v<T>) {
      return c::Value{.f64 = argument};
    } else if constexpr (std::is_pointer_v<T>) {
      return c::Value{.i32 = memory.address(argument)};
    } else {
      return c::Value{.i64 = argument};
    }
  };
  std::array values{value(arguments)...};
  function.call(values);
  return values[0].f64;
}

template <class T>
constexpr bool kWide = sizeof(T) == 8;

template <class T, std::size_t... Operation>
constexpr cpu::TypedKernels<T> typed_kernels(std::index_sequence<Operation...> /*all*/) {
  return {[](const cpu::GemmArguments<T>& g) {
            call(exports().gemm, kWide<T>, g.m, g.n, g.k, g.a, g.a_stride, g.b, g.b_stride, g.c,
                 g.c_stride, g.scratch, g.scratch_bytes);
          },
          {[](const cpu::Part<T>& p) {
            return static_cast<T>(call(exports().part, kWide<T>, Operation, p.rows, p.columns, p.s,
                                       p.t, p.x, p.y, p.z, p.out, p.first, p.count, p.past_caches,
                                       p.scratch));
          }...}};
}

template <class T>
constexpr cpu::PeakProbe kPeak{
    [](std::uint64_t rounds) { return call(exports().peak, kWide<T>, rounds); },
    [] { return call(exports().peak_operations, kWide<T>); }};

template <std::size_t... Probe>
constexpr cpu::KernelSet kernel_set(std::index_sequence<Probe...> /*all*/) {
  constexpr auto kOperations = std::make_index_sequence<cpu::kPartCount>();
  return {.name = "simd128",
          .options = RAFTER_MODULE_OPTIONS,
          .f32 = typed_kernels<float>(kOperations),
          .f64 = typed_kernels<double>(kOperations),
          .f32_peak = kPeak<float>,
          .f64_peak = kPeak<double>,
          .streams = {[](const cpu::StreamArguments& a) {
            return call(exports().stream, Probe, a.in, a.other, a.out, a.n, a.passes, a.s);
          }...}};
}

}  // namespace

Program built_in_program() {
  static constexpr auto kSet = kernel_set(std::make_index_sequence<cpu::kCachedStreamCount>());
  Program program{cpu::kernel_recipes(kSet),
                  [](std::size_t bytes) { return exports().memory.map(bytes); }};
  std::ranges::move(cpu::probe_recipes(kSet), std::back_inserter(program.recipes));
  return program;
}

}  // namespace rafter::wasm

#else

rafter::wasm::Program rafter::wasm::built_in_program() {
  throw Error(Fault::unavailable,
              "Rafter was built without clang, which compiles its kernels to WebAssembly",
              "Install clang and lld, and build Rafter again: ./dev runtimes");
}

#endif
