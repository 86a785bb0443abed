#include "backends/library/foreign_call.h"

#include <ffi.h>

#include <array>
#include <bit>
#include <optional>
#include <vector>

namespace rafter::library {
namespace {

ffi_type* real_type(std::uint64_t bytes) {
  if (bytes == sizeof(float)) return &ffi_type_float;
  return bytes == sizeof(double) ? &ffi_type_double : nullptr;
}

// libffi keeps pointers to all of these.
struct Prepared {
  ffi_cif interface{};
  std::vector<ffi_type*> types;
  std::vector<std::uint64_t> slots;
  std::vector<void*> values;
};

// libffi sorts the arguments anew at each call, which costs up to 20 ns for each. On x86-64 and
// Arm, reals have eight registers of their own, integers go in order to the others and then to the
// stack, and a function ignores what is spare. So one plain call serves nearly every signature.
std::optional<std::function<void()>> bind_directly(void (*function)(), const Prepared& call) {
  std::array<std::uint64_t, 16> i{};
  std::array<double, 8> r{};
  std::size_t integers = 0;
  std::size_t reals = 0;
  for (std::size_t at = 0; at < call.slots.size(); ++at) {
    const bool integer = call.types[at] == &ffi_type_uint64;
    if (integer ? integers == i.size() : reals == r.size()) return std::nullopt;
    if (integer) i[integers++] = call.slots[at];
    if (!integer) r[reals++] = std::bit_cast<double>(call.slots[at]);
  }
  return [=, any = reinterpret_cast<void (*)(std::uint64_t, ...)>(function)] {
    any(i[0], i[1], i[2], i[3], i[4], i[5], i[6], i[7], i[8], i[9], i[10], i[11], i[12], i[13],
        i[14], i[15], r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]);
  };
}

}  // namespace

std::function<void()> bind_foreign(void (*function)(), const plugin::Arguments& arguments) {
  const auto call = std::make_shared<Prepared>();
  call->slots.resize(arguments.size());
  for (std::uint32_t i = 0; i < arguments.size(); ++i) {
    // Any integer or pointer takes a whole register or stack slot, so its width does not matter.
    const bool real = arguments.is(i, RAFTER_REAL);
    ffi_type* type = real ? real_type(arguments.at(i, RAFTER_REAL).bytes) : &ffi_type_uint64;
    if (type == nullptr) {
      throw Error(Fault::usage, fmt::format("argument {} could be a float or a double", i + 1),
                  fmt::format("Write f32:{0} or f64:{0}.", arguments.real(i)));
    }
    call->types.push_back(type);
    call->slots[i] = arguments.bits(i, type->size);
    call->values.push_back(&call->slots[i]);
  }
  const RafterArgument* returned = arguments.returned();
  if (auto direct = returned == nullptr ? bind_directly(function, *call) : std::nullopt)
    return std::move(*direct);

  ffi_type* result_type = returned == nullptr ? &ffi_type_void : real_type(returned->bytes);
  if (result_type == nullptr)
    throw Error(Fault::usage, "a function can return only an f32 or f64 result");
  if (ffi_prep_cif(&call->interface, FFI_DEFAULT_ABI, arguments.size(), result_type,
                   call->types.data()) != FFI_OK)
    throw Error(Fault::failed, "libffi cannot make this call");
  const std::uintptr_t address =
      returned == nullptr ? 0 : returned->buffer->address + returned->offset;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a buffer's address is kept as a number.
  auto* result = reinterpret_cast<void*>(address);
  return [call, function, result] {
    ffi_call(&call->interface, function, result, call->values.data());
  };
}

}  // namespace rafter::library
