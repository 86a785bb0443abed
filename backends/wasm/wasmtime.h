#pragma once

// The part of wasmtime's C interface that the plugin uses. Its wheel has no headers, so these
// declarations follow the wheel's own bindings, wasmtime/_bindings.py and wasmtime/_ffi.py.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "backends/support/library.h"

namespace rafter::wasm::c {

struct Config;
struct Context;
struct Engine;
struct Failure;  // wasmtime_error_t
struct FunctionType;
struct Linker;
struct Module;
struct Store;
struct Trap;
struct ValueType;
struct WasiConfig;

template <class T>
struct Array {
  std::size_t size = 0;
  T* data = nullptr;
};
using Bytes = Array<char>;

// A reference to an instance, function or memory in a store. Only wasmtime looks inside, and the
// largest has this size.
struct Handle {
  std::array<std::uint64_t, 3> words{};
};

enum class ExternKind : std::uint8_t { function = 0, memory = 3 };
struct Extern {
  ExternKind kind{};
  Handle handle;
};

enum class ValueKind : std::uint8_t { i32, i64, f32, f64 };
union Value {
  std::array<std::uint64_t, 2> v128{};
  std::uint32_t i32;
  std::uint64_t i64;
  float f32;
  double f64;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define RAFTER_WASMTIME(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.find<__VA_ARGS__>(#name)

struct Api {
  // The plugin's run path leads to the folder that packaging/fetch-wasmtime fills.
  plugin::Library library{{"libwasmtime-" RAFTER_WASMTIME_VERSION ".so"},
                          "wasmtime " RAFTER_WASMTIME_VERSION " is not installed",
                          "Fetch it: ./dev runtimes"};

  RAFTER_WASMTIME(wasi_config_new, WasiConfig*());
  RAFTER_WASMTIME(wasm_byte_vec_delete, void(Bytes*));
  RAFTER_WASMTIME(wasm_config_new, Config*());
  RAFTER_WASMTIME(wasm_engine_new_with_config, Engine*(Config*));
  RAFTER_WASMTIME(wasm_functype_delete, void(FunctionType*));
  RAFTER_WASMTIME(wasm_functype_params, const Array<ValueType*>*(const FunctionType*));
  RAFTER_WASMTIME(wasm_functype_results, const Array<ValueType*>*(const FunctionType*));
  RAFTER_WASMTIME(wasm_trap_delete, void(Trap*));
  RAFTER_WASMTIME(wasm_trap_message, void(const Trap*, Bytes*));
  RAFTER_WASMTIME(wasm_valtype_kind, ValueKind(const ValueType*));
  RAFTER_WASMTIME(wasmtime_config_memory_may_move_set, void(Config*, bool));
  RAFTER_WASMTIME(wasmtime_context_set_wasi, Failure*(Context*, WasiConfig*));
  RAFTER_WASMTIME(wasmtime_error_delete, void(Failure*));
  RAFTER_WASMTIME(wasmtime_error_message, void(const Failure*, Bytes*));
  RAFTER_WASMTIME(wasmtime_extern_delete, void(Extern*));
  RAFTER_WASMTIME(wasmtime_func_call_unchecked,
                  Failure*(Context*, const Handle*, Value*, std::size_t, Trap**));
  RAFTER_WASMTIME(wasmtime_func_type, FunctionType*(Context*, const Handle*));
  RAFTER_WASMTIME(wasmtime_instance_export_nth,
                  bool(Context*, const Handle*, std::size_t, char**, std::size_t*, Extern*));
  RAFTER_WASMTIME(wasmtime_linker_define_wasi, Failure*(Linker*));
  RAFTER_WASMTIME(wasmtime_linker_delete, void(Linker*));
  RAFTER_WASMTIME(wasmtime_linker_instantiate,
                  Failure*(Linker*, Context*, const Module*, Handle*, Trap**));
  RAFTER_WASMTIME(wasmtime_linker_new, Linker*(Engine*));
  RAFTER_WASMTIME(wasmtime_memory_data, std::byte*(Context*, const Handle*));
  RAFTER_WASMTIME(wasmtime_memory_data_size, std::size_t(Context*, const Handle*));
  RAFTER_WASMTIME(wasmtime_memory_grow,
                  Failure*(Context*, const Handle*, std::uint64_t, std::uint64_t*));
  RAFTER_WASMTIME(wasmtime_module_delete, void(Module*));
  RAFTER_WASMTIME(wasmtime_module_new, Failure*(Engine*, const char*, std::size_t, Module**));
  RAFTER_WASMTIME(wasmtime_store_context, Context*(Store*));
  RAFTER_WASMTIME(wasmtime_store_delete, void(Store*));
  RAFTER_WASMTIME(wasmtime_store_new, Store*(Engine*, void*, void (*)(void*)));
  RAFTER_WASMTIME(wasmtime_wat2wasm, Failure*(const char*, std::size_t, Bytes*));
};

// Throws an unavailable Error if the library is missing.
inline const Api& api() {
  static const Api instance;
  return instance;
}

// The text of an error or a trap, which they free.
std::string take_text(Failure* failure);
std::string take_text(Trap* trap);

}  // namespace rafter::wasm::c
