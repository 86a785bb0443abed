#pragma once

// The plugin interface for C++: three classes to derive from, and exceptions instead of statuses.

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <utility>

#include "backends/rafter_backend.h"
#include "backends/support/operands.h"
#include "core/model/error.h"

// The interface's handles, which it leaves to each plugin to define.
struct RafterBuffer {
  virtual ~RafterBuffer() = default;
  virtual void write(std::uint64_t offset, const void* from, std::uint64_t bytes) = 0;
  virtual void read(std::uint64_t offset, void* to, std::uint64_t bytes) = 0;
  virtual void copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) = 0;
  virtual void transfer(std::uint64_t /*bytes*/, RafterDirection /*direction*/) {
    throw rafter::Error(rafter::Fault::failed, "this device shares the host's memory");
  }

  std::uintptr_t address = 0;  // In the device's address space.
};

struct RafterKernel {
  virtual ~RafterKernel() = default;
  virtual double run(std::uint64_t calls) = 0;

  double operations = 0;
};

namespace rafter::plugin {

class Arguments {
 public:
  explicit Arguments(const RafterLaunch& launch) : launch_(&launch) {}

  [[nodiscard]] std::uint32_t size() const { return launch_->argument_count; }
  [[nodiscard]] bool is(std::uint32_t i, RafterArgumentKind kind) const {
    return i < size() && launch_->arguments[i]->kind == kind;
  }
  [[nodiscard]] std::uint64_t count(std::uint32_t i) const { return at(i, RAFTER_INTEGER).integer; }
  [[nodiscard]] double real(std::uint32_t i) const { return at(i, RAFTER_REAL).real; }

  template <class T = void>
  [[nodiscard]] T* pointer(std::uint32_t i) const {
    const RafterArgument& argument = at(i, RAFTER_BUFFER);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a device's address is only a number here.
    return reinterpret_cast<T*>(argument.buffer->address + argument.offset);
  }

  [[nodiscard]] std::span<const std::uint32_t, 3> grid() const { return launch_->grid; }

  [[nodiscard]] const RafterLaunch& launch() const { return *launch_; }
  [[nodiscard]] const RafterArgument* returned() const { return launch_->returned; }

  // An argument as a parameter of `width` bytes holds it. Throws a usage Error if it cannot.
  [[nodiscard]] std::uint64_t bits(std::uint32_t i, std::size_t width) const {
    const RafterArgument& argument = *launch_->arguments[i];
    const bool suits = argument.bytes == 0 || argument.bytes == width;
    if (is(i, RAFTER_BUFFER) && width == 8) return argument.buffer->address + argument.offset;
    if (is(i, RAFTER_REAL) && suits && width == 8)
      return std::bit_cast<std::uint64_t>(argument.real);
    if (is(i, RAFTER_REAL) && suits && width == 4)
      return std::bit_cast<std::uint32_t>(static_cast<float>(argument.real));
    const auto value = static_cast<double>(argument.integer);
    const double limit = std::ldexp(1, static_cast<int>(8 * width));
    if (is(i, RAFTER_INTEGER) && width <= 8 && value < limit && 2 * value >= -limit)
      return argument.integer;
    throw Error(
        Fault::usage,
        fmt::format("argument {} does not suit its parameter, which has {} bytes", i + 1, width));
  }

  [[nodiscard]] const RafterArgument& at(std::uint32_t i, RafterArgumentKind kind) const {
    if (!is(i, kind)) {
      throw Error(Fault::failed, fmt::format("argument {} is missing or of the wrong kind", i));
    }
    return *launch_->arguments[i];
  }

 private:
  const RafterLaunch* launch_;
};

// The arguments of a catalogue operation on vectors or on the rows of a matrix.
template <class T>
Operands<T> operands_of(const Arguments& in) {
  Operands<T> operands{.rows = 1, .columns = in.count(0), .out = in.pointer<T>(in.size() - 1)};
  std::uint32_t i = 1;
  if (in.is(i, RAFTER_INTEGER)) operands.rows = std::exchange(operands.columns, in.count(i++));
  for (T* real : {&operands.s, &operands.t}) {
    if (in.is(i, RAFTER_REAL)) *real = static_cast<T>(in.real(i++));
  }
  for (const T** input : {&operands.x, &operands.y, &operands.z}) {
    if (i + 1 < in.size()) *input = in.pointer<T>(i++);
  }
  return operands;
}

template <class T>
inline constexpr const char* kTypeName = sizeof(T) == 4 ? "f32" : "f64";

}  // namespace rafter::plugin

struct RafterSession {
  virtual ~RafterSession() = default;
  virtual std::unique_ptr<RafterBuffer> allocate(std::uint64_t bytes) = 0;
  virtual std::unique_ptr<RafterKernel> prepare(std::uint32_t variant,
                                                const rafter::plugin::Arguments& arguments) = 0;
  virtual void evict() = 0;
  virtual void conditions(RafterConditions& conditions) = 0;
};

namespace rafter::plugin {

RafterStatus guarded(RafterError* out, const auto& action) noexcept {
  try {
    action();
    return RAFTER_OK;
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    std::snprintf(out->message, sizeof out->message, "%s", error.what());
    std::snprintf(out->remedy, sizeof out->remedy, "%s", error.remedy().c_str());
    if (error.fault() == Fault::usage) return RAFTER_REFUSED;
    return error.fault() == Fault::unavailable ? RAFTER_UNAVAILABLE : RAFTER_FAILED;
  }
}

template <void (&ListDevices)(std::string_view backend, const RafterVisitor&),
          void (&Describe)(const RafterConfig&, const RafterVisitor&),
          std::unique_ptr<RafterSession> (&Open)(const RafterConfig&)>
constexpr RafterPlugin make_table(const char* const* backends) {
  using U64 = std::uint64_t;
  return {
      .size = sizeof(RafterPlugin),
      .version = RAFTER_PLUGIN_VERSION,
      .backends = backends,
      .list_devices =
          [](const char* backend, const RafterVisitor* visitor, RafterError* e) {
            return guarded(e, [&] { ListDevices(backend, *visitor); });
          },
      .describe = [](const RafterConfig* config, const RafterVisitor* visitor,
                     RafterError* e) { return guarded(e, [&] { Describe(*config, *visitor); }); },
      .open =
          [](const RafterConfig* config, RafterSession** session, RafterError* e) {
            return guarded(e, [&] { *session = Open(*config).release(); });
          },
      .close = [](RafterSession* session) { delete session; },
      .allocate =
          [](RafterSession* session, U64 bytes, RafterBuffer** buffer, RafterError* e) {
            return guarded(e, [&] { *buffer = session->allocate(bytes).release(); });
          },
      .release = [](RafterBuffer* buffer) { delete buffer; },
      .write =
          [](RafterBuffer* buffer, U64 offset, const void* from, U64 bytes, RafterError* e) {
            return guarded(e, [&] { buffer->write(offset, from, bytes); });
          },
      .read = [](RafterBuffer* buffer, U64 offset, void* to, U64 bytes,
                 RafterError* e) { return guarded(e, [&] { buffer->read(offset, to, bytes); }); },
      .copy = [](RafterBuffer* buffer, U64 to, U64 from, U64 bytes,
                 RafterError* e) { return guarded(e, [&] { buffer->copy(to, from, bytes); }); },
      .prepare =
          [](RafterSession* session, const RafterLaunch* launch, RafterKernel** kernel,
             double* operations, RafterError* e) {
            return guarded(e, [&] {
              *kernel = session->prepare(launch->variant, Arguments(*launch)).release();
              *operations = (*kernel)->operations;
            });
          },
      .discard = [](RafterKernel* kernel) { delete kernel; },
      .run = [](RafterKernel* kernel, U64 calls, double* elapsed_ns,
                RafterError* e) { return guarded(e, [&] { *elapsed_ns = kernel->run(calls); }); },
      .transfer =
          [](RafterBuffer* buffer, U64 bytes, RafterDirection direction, RafterError* e) {
            return guarded(e, [&] { buffer->transfer(bytes, direction); });
          },
      .evict = [](RafterSession* session,
                  RafterError* e) { return guarded(e, [&] { session->evict(); }); },
      .conditions =
          [](RafterSession* session, RafterConditions* conditions, RafterError* e) {
            return guarded(e, [&] { session->conditions(*conditions); });
          },
  };
}

}  // namespace rafter::plugin
