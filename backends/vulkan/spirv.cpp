#include "backends/vulkan/spirv.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <spirv-tools/optimizer.hpp>

#include "backends/shaders/user_shader.h"
#include "backends/vulkan/module.h"

namespace rafter::vulkan {
namespace {

using shaders::Access;
using shaders::Layout;
using Words = std::vector<std::uint32_t>;

spv_target_env environment(const Gpu& gpu) {
  return gpu.properties.apiVersion >= VK_API_VERSION_1_3 ? SPV_ENV_VULKAN_1_3 : SPV_ENV_VULKAN_1_2;
}

// Drivers and SPIRV-Cross both assume a valid module.
Words validated(std::string_view bytes, const std::string& path, const Gpu& gpu) {
  const auto refuse = [&](const std::string& cause) {
    return Error(Fault::usage, fmt::format("{} is not valid SPIR-V: {}", path, cause));
  };
  if (bytes.size() % sizeof(std::uint32_t) != 0)
    throw refuse(
        fmt::format("its {} bytes are not whole words, so it may be cut short", bytes.size()));
  Words words = words_of(bytes);
  if (!words.empty() && __builtin_bswap32(words[0]) == SpvMagicNumber) {
    for (std::uint32_t& word : words) word = __builtin_bswap32(word);
  }
  spvtools::SpirvTools tools(environment(gpu));
  std::string cause;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { cause = message; });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(Features(gpu).v12.scalarBlockLayout != 0);
  if (!tools.Validate(words.data(), words.size(), options))
    throw refuse(cause.substr(0, cause.find_last_not_of('\n') + 1));
  return words;
}

// Makes every specialisation constant an ordinary one, so that sizes can be read off the module.
Words specialised(const Words& words, const std::string& path, const Defines& defines,
                  const Gpu& gpu) {
  const Module module(words, path);
  std::unordered_map<std::uint32_t, Words> values;
  std::vector<std::string> known;
  Defines unknown = defines;
  for (const auto [id, number] :
       module.list<spvc_specialization_constant>(spvc_compiler_get_specialization_constants)) {
    const std::string name = module(spvc_compiler_get_name, id);
    known.push_back(name.empty() ? std::to_string(number) : name);
    for (const std::string& key : {name, std::to_string(number)}) {
      if (unknown.erase(key) == 0) continue;
      const Layout type =
          module.layout(spvc_constant_get_type(module(spvc_compiler_get_constant_handle, id)));
      Words& value = values[number] = Words(divide_up(type.bytes, shaders::kWordBytes));
      shaders::store_number(key, type.dtype, shaders::constant_value(key, defines.at(key)),
                            value.data());
    }
  }
  if (!unknown.empty())
    throw shaders::unknown_constant(unknown.begin()->first, "specialisation constant", known);
  if (known.empty()) return words;

  spvtools::Optimizer optimizer(environment(gpu));
  optimizer.RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(values))
      .RegisterPass(spvtools::CreateFreezeSpecConstantValuePass())
      .RegisterPass(spvtools::CreateFoldSpecConstantOpAndCompositePass());
  Words frozen;
  if (!optimizer.Run(words.data(), words.size(), &frozen, spvtools::ValidatorOptions(), true))
    throw Error(Fault::usage, "cannot set the specialisation constants of " + path);
  return frozen;
}

// Calls `action` with the operands of each instruction of a valid module that has this code.
void each_instruction(const Words& words, SpvOp code, const auto& action) {
  constexpr std::size_t kHeaderWords = 5;
  for (std::size_t at = kHeaderWords; at < words.size(); at += words[at] >> SpvWordCountShift) {
    if ((words[at] & SpvOpCodeMask) == code) action(&words[at + 1]);
  }
}

void require_capabilities(const Module& module, const std::string& path, const Gpu& gpu) {
  const Features has(gpu);
  const std::map<SpvCapability, std::pair<const char*, VkBool32>> needs{
      {SpvCapabilityFloat64, {"f64", has.core.features.shaderFloat64}},
      {SpvCapabilityFloat16, {"f16", has.v12.shaderFloat16}},
      {SpvCapabilityInt64, {"64-bit integers", has.core.features.shaderInt64}},
      {SpvCapabilityInt16, {"16-bit integers", has.core.features.shaderInt16}},
      {SpvCapabilityInt8, {"8-bit integers", has.v12.shaderInt8}},
      {SpvCapabilityAtomicFloat32AddEXT,
       {"atomic addition of f32", has.atomics.shaderBufferFloat32AtomicAdd}}};
  for (const SpvCapability used :
       module.list<SpvCapability>(spvc_compiler_get_declared_capabilities)) {
    if (const auto need = needs.find(used); need != needs.end() && need->second.second == 0) {
      throw Error(Fault::unavailable, fmt::format("{} uses {}, which {} lacks", path,
                                                  need->second.first, gpu.adapter.name));
    }
  }
}

shaders::Extents workgroup_size(const Module& module) {
  // A constant that is decorated as the size takes the place of the execution mode.
  std::array<spvc_specialization_constant, 3> unused{};
  const spvc_constant_id decorated =
      module(spvc_compiler_get_work_group_size_specialization_constants, unused.data(), &unused[1],
             &unused[2]);
  shaders::Extents block{};
  for (unsigned i = 0; i < block.size(); ++i) {
    block[i] = decorated != 0 ? spvc_constant_get_scalar_u32(
                                    module(spvc_compiler_get_constant_handle, decorated), 0, i)
                              : module(spvc_compiler_get_execution_mode_argument_by_index,
                                       SpvExecutionModeLocalSize, i);
  }
  return block;
}

shaders::Binding binding_of(const Module& module, const spvc_reflected_resource& resource,
                            Access access) {
  const Layout layout = module.layout(resource.base_type_id);
  shaders::Binding binding{
      .name = module(spvc_compiler_get_name, resource.id),
      .group = module(spvc_compiler_get_decoration, resource.id, SpvDecorationDescriptorSet),
      .index = module(spvc_compiler_get_decoration, resource.id, SpvDecorationBinding),
      .access = access};
  // A block with no name of its own goes by its only member's, or else by its type's.
  if (binding.name.empty() && layout.members.size() == 1)
    binding.name = module(spvc_compiler_get_member_name, resource.base_type_id, 0U);
  if (binding.name.empty()) binding.name = module(spvc_compiler_get_name, resource.base_type_id);
  if (binding.name.empty()) {
    binding.name = fmt::format("binding{}", binding.index);
    if (binding.group > 0) binding.name = fmt::format("set{}.{}", binding.group, binding.name);
  }
  if (spvc_type_get_num_array_dimensions(module.type(resource.type_id)) > 0)
    throw shaders::not_a_buffer(binding.name);
  return laid_out(binding, layout);
}

}  // namespace

bool is_spirv(std::string_view bytes, std::string_view path) {
  return path.ends_with(".spv") || bytes.starts_with("\x03\x02\x23\x07") ||
         bytes.starts_with("\x07\x23\x02\x03");
}

std::vector<std::uint32_t> words_of(std::string_view bytes) {
  Words words(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(std::uint32_t));
  return words;
}

shaders::Shader reflect(std::string_view bytes, const RafterCode& code, const Defines& constants,
                        const Gpu& gpu) {
  const Words words = specialised(validated(bytes, code.path, gpu), code.path, constants, gpu);
  const Module module(words, code.path);
  std::vector<std::string> entries;
  for (const auto& [model, name] : module.list<spvc_entry_point>(spvc_compiler_get_entry_points)) {
    if (model == SpvExecutionModelGLCompute) entries.emplace_back(name);
  }
  shaders::Shader shader{
      .path = code.path,
      .code = {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]},
      .entry = shaders::choose_entry(code, entries)};
  module.require(
      module(spvc_compiler_set_entry_point, shader.entry.c_str(), SpvExecutionModelGLCompute));
  require_capabilities(module, code.path, gpu);
  shader.block = workgroup_size(module);
  each_instruction(words, SpvOpVariable, [&](const std::uint32_t* operands) {
    if (operands[2] == SpvStorageClassWorkgroup)
      shader.shared_bytes += module.layout(operands[0]).bytes;
  });

  for (const auto kind : {SPVC_RESOURCE_TYPE_STORAGE_IMAGE, SPVC_RESOURCE_TYPE_SAMPLED_IMAGE,
                          SPVC_RESOURCE_TYPE_SEPARATE_IMAGE, SPVC_RESOURCE_TYPE_SEPARATE_SAMPLERS,
                          SPVC_RESOURCE_TYPE_ACCELERATION_STRUCTURE}) {
    if (const auto found = module.resources(kind); !found.empty())
      throw shaders::not_a_buffer(found[0].name);
  }
  for (const auto& resource : module.resources(SPVC_RESOURCE_TYPE_STORAGE_BUFFER))
    shader.bindings.push_back(binding_of(module, resource, Access::write));
  for (const auto& resource : module.resources(SPVC_RESOURCE_TYPE_UNIFORM_BUFFER))
    shader.bindings.push_back(binding_of(module, resource, Access::uniform));
  for (const auto& resource : module.resources(SPVC_RESOURCE_TYPE_PUSH_CONSTANT))
    shader.pushed = binding_of(module, resource, Access::uniform);
  return shader;
}

}  // namespace rafter::vulkan
