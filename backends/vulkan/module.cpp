#include "backends/vulkan/module.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/error.h"

namespace rafter::vulkan {
namespace {

using shaders::Layout;

Layout number_of(spvc_type type) {
  const std::uint64_t bytes = spvc_type_get_bit_width(type) / 8;
  switch (spvc_type_get_basetype(type)) {
    case SPVC_BASETYPE_FP16:
    case SPVC_BASETYPE_FP32:
    case SPVC_BASETYPE_FP64:
      return shaders::number_layout('f', bytes);
    case SPVC_BASETYPE_INT8:
    case SPVC_BASETYPE_INT16:
    case SPVC_BASETYPE_INT32:
    case SPVC_BASETYPE_INT64:
      return shaders::number_layout('i', bytes);
    case SPVC_BASETYPE_BOOLEAN:
      return shaders::number_layout('u', 4);
    default:
      return shaders::number_layout('u', bytes);
  }
}

}  // namespace

Module::Module(std::span<const std::uint32_t> words, std::string path) : path_(std::move(path)) {
  spvc_context context = nullptr;
  if (spvc_context_create(&context) != SPVC_SUCCESS) throw std::bad_alloc();
  context_.reset(context);
  spvc_parsed_ir parsed = nullptr;
  require(spvc_context_parse_spirv(context, words.data(), words.size(), &parsed));
  require(spvc_context_create_compiler(context, SPVC_BACKEND_NONE, parsed,
                                       SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler_));
}

void Module::require(spvc_result result) const {
  if (result == SPVC_SUCCESS) return;
  throw Error(Fault::usage, fmt::format("cannot read the bindings of {}: {}", path_,
                                        spvc_context_get_last_error_string(context_.get())));
}

std::span<const spvc_reflected_resource> Module::resources(spvc_resource_type kind) const {
  spvc_resources all = nullptr;
  require(spvc_compiler_create_shader_resources_for_active_variables(
      compiler_, &all, get<spvc_set>(spvc_compiler_get_active_interface_variables)));
  const spvc_reflected_resource* first = nullptr;
  std::size_t count = 0;
  require(spvc_resources_get_resource_list_for_type(all, kind, &first, &count));
  return {first, count};
}

spvc_type Module::type(spvc_type_id id) const {
  const spvc_type handle = spvc_compiler_get_type_handle(compiler_, id);
  if (handle == nullptr) require(SPVC_ERROR_INVALID_ARGUMENT);
  return handle;
}

Layout Module::layout(spvc_type_id id) const { return layout(id, {}); }

Layout Module::layout(spvc_type_id id, Strides strides) const {
  const spvc_type own = type(id);
  const unsigned rows = spvc_type_get_vector_size(own);
  const unsigned columns = spvc_type_get_columns(own);
  Layout made = spvc_type_get_basetype(own) == SPVC_BASETYPE_STRUCT
                    ? structure(spvc_type_get_base_type_id(own))
                    : number_of(own);
  const std::uint64_t number_bytes = made.bytes;
  if (rows > 1) made = vector_layout(made, rows, strides.row_major ? strides.matrix : number_bytes);
  if (columns > 1) {
    const std::uint64_t between = std::max(strides.matrix, made.bytes);
    made = array_layout(made, columns, strides.row_major ? number_bytes : between);
    if (strides.row_major) made.bytes = rows * strides.matrix;
  }

  // The innermost comes first, and only the stride of the outermost is at hand.
  std::vector<std::uint64_t> counts(spvc_type_get_num_array_dimensions(own));
  for (unsigned i = 0; i < counts.size(); ++i) {
    if (spvc_type_array_dimension_is_literal(own, i) == 0)
      throw Error(Fault::usage, fmt::format("cannot work out the length of an array of {}", path_));
    counts[i] = spvc_type_get_array_dimension(own, i);
    if (i > 0) strides.array /= counts[i - 1];
  }
  for (const std::uint64_t count : counts)
    made = array_layout(made, count, std::max(std::exchange(strides.array, 0), made.bytes));
  return made;
}

Layout Module::structure(spvc_type_id id) const {
  const spvc_type own = type(id);
  Layout made;
  for (unsigned i = 0; i < spvc_type_get_num_member_types(own); ++i) {
    const auto has = [&](SpvDecoration which) {
      return spvc_compiler_has_member_decoration(compiler_, id, i, which) != 0;
    };
    const spvc_type_id member = spvc_type_get_member_type(own, i);
    if (spvc_type_get_storage_class(type(member)) == SpvStorageClassPhysicalStorageBuffer) {
      throw Error(Fault::usage, path_ + " takes a buffer's address",
                  "Rafter passes buffers only through bindings.");
    }
    const unsigned matrix_stride =
        has(SpvDecorationMatrixStride)
            ? get<unsigned>(spvc_compiler_type_struct_member_matrix_stride, own, i)
            : 0;
    const auto held = std::make_shared<Layout>(
        layout(member, {spvc_compiler_get_decoration(compiler_, member, SpvDecorationArrayStride),
                        matrix_stride, has(SpvDecorationRowMajor)}));
    const std::string name = spvc_compiler_get_member_name(compiler_, id, i);
    const std::uint64_t offset =
        has(SpvDecorationOffset) ? get<unsigned>(spvc_compiler_type_struct_member_offset, own, i)
                                 : made.bytes;
    made.members.push_back({name.empty() ? fmt::format("member{}", i) : name, offset, held});
    made.bytes = std::max(made.bytes, offset + held->bytes);
  }
  return made;
}

}  // namespace rafter::vulkan
