#include "backends/wasm/instance.h"

#include <algorithm>

#include "core/model/spelling.h"

namespace rafter::wasm {
namespace {

using c::api;

template <class T>
std::unique_ptr<T, void (*)(T*)> own(T* handle, void (*release)(T*)) {
  return {handle, release};
}

std::string take_bytes(c::Bytes& bytes) {
  const auto owner = own(&bytes, api().wasm_byte_vec_delete);
  return {bytes.data, bytes.size};
}

template <class T>
std::string take_message(T* subject, void (*read)(const T*, c::Bytes*), void (*release)(T*)) {
  c::Bytes bytes;
  read(own(subject, release).get(), &bytes);
  std::string text = take_bytes(bytes);
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return text;
}

std::string line_from(const std::string& text, std::size_t start) {
  return text.substr(start, text.find('\n', start) - start);
}

// wasmtime gives the place first, and the cause on its last line.
Error trap_error(const std::string& culprit, const std::string& text) {
  constexpr std::string_view kCause = "wasm trap: ";
  const std::size_t cause = text.rfind(kCause);
  if (cause == std::string::npos)
    return {Fault::failed, fmt::format("{} failed: {}", culprit, text)};
  std::string message = fmt::format("{} trapped: {}", culprit, text.substr(cause + kCause.size()));
  if (const std::size_t frame = text.find("0x"); frame < cause)
    message += ", at " + line_from(text, frame);
  return {Fault::failed, message, "Check the sizes and the order of its arguments."};
}

c::Engine* engine() {
  static c::Engine* const instance = [] {
    c::Config* config = api().wasm_config_new();
    // Buffers point into a module's memory while it grows.
    api().wasmtime_config_memory_may_move_set(config, false);
    return api().wasm_engine_new_with_config(config);
  }();
  return instance;
}

auto compile(std::string_view source, const std::string& name) {
  const auto require = [&](c::Failure* failure) {
    if (failure == nullptr) return;
    std::string text = c::take_text(failure);
    // A mistake in text comes with its line and column, and then a drawing of them.
    constexpr std::string_view kPlace = "--> <anon>";
    if (const auto at = text.find(kPlace); at != std::string::npos)
      text =
          fmt::format("{}, at {}{}", line_from(text, 0), name, line_from(text, at + kPlace.size()));
    throw Error(Fault::usage, fmt::format("{} is not a WebAssembly module: {}", name, text),
                "Give a binary .wasm file, or .wat text.");
  };
  std::string binary(source);
  if (!source.starts_with(std::string_view("\0asm", 4))) {
    c::Bytes bytes;
    require(api().wasmtime_wat2wasm(source.data(), source.size(), &bytes));
    binary = take_bytes(bytes);
  }
  c::Module* module = nullptr;
  require(api().wasmtime_module_new(engine(), binary.data(), binary.size(), &module));
  return own(module, api().wasmtime_module_delete);
}

}  // namespace

std::string c::take_text(Failure* failure) {
  return take_message(failure, api().wasmtime_error_message, api().wasmtime_error_delete);
}

std::string c::take_text(Trap* trap) {
  return take_message(trap, api().wasm_trap_message, api().wasm_trap_delete);
}

Function::Function(c::Context* context, const c::Handle& handle, std::string name)
    : context_(context), handle_(handle), name_(std::move(name)) {
  const auto type = own(api().wasmtime_func_type(context, &handle), api().wasm_functype_delete);
  const auto* parameters = api().wasm_functype_params(type.get());
  for (const c::ValueType* parameter : std::span(parameters->data, parameters->size))
    parameters_.push_back(api().wasm_valtype_kind(parameter));
  slots_ =
      std::max({parameters->size, api().wasm_functype_results(type.get())->size, std::size_t{1}});
}

void Function::call(std::span<c::Value> values) const {
  c::Trap* trap = nullptr;
  c::Failure* failure =
      api().wasmtime_func_call_unchecked(context_, &handle_, values.data(), values.size(), &trap);
  if (failure != nullptr) throw trap_error(name_, c::take_text(failure));
  if (trap != nullptr) throw trap_error(name_, c::take_text(trap));
}

Instance::Instance(std::string_view source, std::string name)
    : name_(std::move(name)),
      store_(api().wasmtime_store_new(engine(), nullptr, nullptr), api().wasmtime_store_delete),
      context_(api().wasmtime_store_context(store_.get())) {
  const auto module = compile(source, name_);
  const auto linker = own(api().wasmtime_linker_new(engine()), api().wasmtime_linker_delete);
  c::Handle instance;
  c::Trap* trap = nullptr;
  c::Failure* failure = api().wasmtime_linker_define_wasi(linker.get());
  if (failure == nullptr)
    failure = api().wasmtime_context_set_wasi(context_, api().wasi_config_new());
  if (failure == nullptr)
    failure =
        api().wasmtime_linker_instantiate(linker.get(), context_, module.get(), &instance, &trap);
  if (failure != nullptr) {
    throw Error(Fault::usage, fmt::format("cannot start {}: {}", name_, c::take_text(failure)),
                "A module may import only WASI, and must define its own memory.");
  }
  if (trap != nullptr) throw trap_error("the start of " + name_, c::take_text(trap));
  read_exports(instance);

  // By WASI's convention, this runs a library's constructors.
  if (const auto setup = functions_.extract("_initialize")) {
    const Function initialize(context_, setup.mapped(), setup.key());
    std::vector<c::Value> values(initialize.slots());
    initialize.call(values);
  }
}

void Instance::read_exports(const c::Handle& instance) {
  char* name = nullptr;
  std::size_t length = 0;
  c::Extern item;
  for (std::size_t i = 0;
       api().wasmtime_instance_export_nth(context_, &instance, i, &name, &length, &item); ++i) {
    if (item.kind == c::ExternKind::function) functions_[{name, length}] = item.handle;
    if (item.kind == c::ExternKind::memory && !memory_) memory_.emplace(context_, item.handle);
    api().wasmtime_extern_delete(&item);
  }
}

std::vector<std::string> Instance::function_names() const {
  if (functions_.empty()) throw Error(Fault::usage, name_ + " exports no function");
  std::vector<std::string> names;
  names.reserve(functions_.size());
  for (const auto& [name, handle] : functions_) names.push_back(name);
  return names;
}

Function Instance::function(const std::string& name) const {
  require_known("exported function", name, function_names());
  return {context_, functions_.at(name), name};
}

LinearMemory& Instance::memory() {
  if (!memory_) {
    throw Error(Fault::usage, name_ + " exports no memory to hold buffers",
                "Export one that is not shared: (memory (export \"memory\") 1)");
  }
  return *memory_;
}

}  // namespace rafter::wasm
