#include "backends/vulkan/pipeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/shaders/buffer.h"
#include "backends/vulkan/spirv.h"

namespace rafter::vulkan {
namespace {

using shaders::Binding;
using shaders::Shader;

VkDescriptorType descriptor_type(const Binding& binding) {
  return binding.access == shaders::Access::uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                    : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

std::uint32_t count_of(const auto& list) { return static_cast<std::uint32_t>(list.size()); }

// A driver need not check any of these, and can crash on a shader that is past one.
void require_limits(const Gpu& gpu, const Shader& shader) {
  const auto require = [&](const char* what, std::uint64_t needed, std::uint64_t limit) {
    if (needed <= limit) return;
    throw Error(Fault::unavailable,
                fmt::format("{} needs {} {}, and the limit of {} is {}", shader.path, needed, what,
                            gpu.adapter.name, limit));
  };
  const VkPhysicalDeviceLimits& limits = gpu.properties.limits;
  const auto uniforms =
      std::ranges::count(shader.bindings, shaders::Access::uniform, &Binding::access);
  require("uniform buffers", uniforms, limits.maxPerStageDescriptorUniformBuffers);
  require("storage buffers", shader.bindings.size() - uniforms,
          limits.maxPerStageDescriptorStorageBuffers);
  for (const Binding& binding : shader.bindings)
    require("descriptor sets", binding.group + 1ULL, limits.maxBoundDescriptorSets);
  require("bytes of push constants", shader.pushed.fixed_bytes, limits.maxPushConstantsSize);
  require("bytes of shared memory", shader.shared_bytes, limits.maxComputeSharedMemorySize);
  for (std::size_t i = 0; i < shader.block.size(); ++i)
    require("threads along one side", shader.block[i], limits.maxComputeWorkGroupSize[i]);
}

struct SetDispatch final : RecordedDispatch {
  void bind(VkCommandBuffer commands) const override {
    vk().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    if (!sets.empty()) {
      vk().vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0,
                                   count_of(sets), sets.data(), 0, nullptr);
    }
    if (!pushed.empty()) {
      vk().vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, count_of(pushed),
                              pushed.data());
    }
  }

  VkPipeline pipeline = nullptr;
  VkPipelineLayout layout = nullptr;
  Owned<VkDescriptorPool> pool;
  std::vector<VkDescriptorSet> sets;
  std::vector<std::byte> pushed;
};

class ComputePipeline final : public shaders::Pipeline {
 public:
  ComputePipeline(const Context& context, const Shader& shader)
      : context_(&context), bindings_(shader.bindings) {
    require_limits(context.gpu(), shader);
    make_layout(shader);
    const std::vector<std::uint32_t> words = words_of(shader.code);
    const auto module = context.create(vk().vkCreateShaderModule, vk().vkDestroyShaderModule,
                                       {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = shader.code.size(),
                                        .pCode = words.data()});
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module.get(),
                  .pName = shader.entry.c_str()},
        .layout = layout_.get()};
    VkPipeline pipeline = nullptr;
    check(vk().vkCreateComputePipelines(context.device(), nullptr, 1, &info, nullptr, &pipeline));
    pipeline_ = context.own(pipeline, vk().vkDestroyPipeline);
  }

  std::unique_ptr<shaders::Dispatch> bind(std::span<const shaders::Range> ranges,
                                          shaders::Extents grid,
                                          std::span<const std::byte> pushed) override {
    auto dispatch = std::make_unique<SetDispatch>();
    dispatch->grid = grid;
    dispatch->pipeline = pipeline_.get();
    dispatch->layout = layout_.get();
    dispatch->pushed.assign(pushed.begin(), pushed.end());
    if (!bindings_.empty()) make_sets(*dispatch);
    for (std::size_t i = 0; i < bindings_.size(); ++i) {
      const auto& [memory, offset, bytes] = ranges[i];
      const VkDescriptorBufferInfo buffer{
          static_cast<BoundMemory*>(memory)->allocation.buffer.get(), offset, bytes};
      const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = dispatch->sets[bindings_[i].group],
                                       .dstBinding = bindings_[i].index,
                                       .descriptorCount = 1,
                                       .descriptorType = descriptor_type(bindings_[i]),
                                       .pBufferInfo = &buffer};
      vk().vkUpdateDescriptorSets(context_->device(), 1, &write, 0, nullptr);
    }
    return dispatch;
  }

 private:
  void make_layout(const Shader& shader) {
    for (const auto& group : by_group(bindings_)) {
      std::vector<VkDescriptorSetLayoutBinding> slots;
      slots.reserve(group.size());
      for (const Binding& binding : group)
        slots.push_back({binding.index, descriptor_type(binding), 1, VK_SHADER_STAGE_COMPUTE_BIT});
      owned_set_layouts_.push_back(
          context_->create(vk().vkCreateDescriptorSetLayout, vk().vkDestroyDescriptorSetLayout,
                           {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                            .bindingCount = count_of(slots),
                            .pBindings = slots.data()}));
      set_layouts_.push_back(owned_set_layouts_.back().get());
    }
    const VkPushConstantRange pushed{
        VK_SHADER_STAGE_COMPUTE_BIT, 0,
        static_cast<std::uint32_t>(round_up(shader.pushed.fixed_bytes, shaders::kWordBytes))};
    layout_ = context_->create(vk().vkCreatePipelineLayout, vk().vkDestroyPipelineLayout,
                               {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                .setLayoutCount = count_of(set_layouts_),
                                .pSetLayouts = set_layouts_.data(),
                                .pushConstantRangeCount = pushed.size > 0 ? 1U : 0U,
                                .pPushConstantRanges = &pushed});
  }

  void make_sets(SetDispatch& dispatch) const {
    std::vector<VkDescriptorPoolSize> sizes;
    sizes.reserve(bindings_.size());
    for (const Binding& binding : bindings_) sizes.push_back({descriptor_type(binding), 1});
    dispatch.pool = context_->create(vk().vkCreateDescriptorPool, vk().vkDestroyDescriptorPool,
                                     {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                      .maxSets = count_of(set_layouts_),
                                      .poolSizeCount = count_of(sizes),
                                      .pPoolSizes = sizes.data()});
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                           dispatch.pool.get(), count_of(set_layouts_),
                                           set_layouts_.data()};
    dispatch.sets.resize(set_layouts_.size());
    check(vk().vkAllocateDescriptorSets(context_->device(), &info, dispatch.sets.data()));
  }

  const Context* context_;
  std::vector<Binding> bindings_;
  std::vector<Owned<VkDescriptorSetLayout>> owned_set_layouts_;
  std::vector<VkDescriptorSetLayout> set_layouts_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkPipeline> pipeline_;
};

}  // namespace

std::unique_ptr<shaders::Pipeline> make_pipeline(const Context& context, const Shader& shader) {
  return std::make_unique<ComputePipeline>(context, shader);
}

}  // namespace rafter::vulkan
