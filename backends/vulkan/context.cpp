#include "backends/vulkan/context.h"

#include <array>

namespace rafter::vulkan {
namespace {

void barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier, VkPipelineStageFlags later,
             VkAccessFlags writes, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, writes, accesses};
  vk().vkCmdPipelineBarrier(commands, earlier, later, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

// The first type of memory that has all the properties of the earliest wish that can be met.
std::uint32_t memory_type(const Gpu& gpu, std::uint32_t allowed,
                          std::initializer_list<VkMemoryPropertyFlags> wishes) {
  for (const VkMemoryPropertyFlags wish : wishes) {
    for (std::uint32_t i = 0; i < gpu.memory.memoryTypeCount; ++i) {
      if ((allowed >> i & 1) != 0 && (gpu.memory.memoryTypes[i].propertyFlags & wish) == wish)
        return i;
    }
  }
  throw Error(Fault::unavailable, "the device has no memory that suits a buffer");
}

}  // namespace

Context::Context(const Gpu& gpu) : gpu_(&gpu) {
  const Features features(gpu);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = gpu.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.core,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<std::uint32_t>(features.extensions.size()),
      .ppEnabledExtensionNames = features.extensions.data()};
  check(vk().vkCreateDevice(gpu.handle, &info, nullptr, &device_));
  vk().vkGetDeviceQueue(device_, gpu.queue_family, 0, &queue_);

  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = gpu.queue_family};
  VkCommandBufferAllocateInfo commands{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                       .commandBufferCount = 1};
  check(vk().vkCreateCommandPool(device_, &pool, nullptr, &commands.commandPool));
  check(vk().vkAllocateCommandBuffers(device_, &commands, &commands_));
  const VkQueryPoolCreateInfo queries{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = 2};
  check(vk().vkCreateQueryPool(device_, &queries, nullptr, &timestamps_));
}

Allocation Context::allocate(std::uint64_t bytes, Place place) const {
  VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (place == Place::device)
    info.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
  Allocation made{.buffer = create(vk().vkCreateBuffer, vk().vkDestroyBuffer, info),
                  .bytes = bytes};

  VkMemoryRequirements needs{};
  vk().vkGetBufferMemoryRequirements(device_, made.buffer.get(), &needs);
  constexpr VkMemoryPropertyFlags kMappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const std::uint32_t type =
      place == Place::device
          ? memory_type(*gpu_, needs.memoryTypeBits, {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT})
          : memory_type(*gpu_, needs.memoryTypeBits,
                        {kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, kMappable});
  made.memory = create(vk().vkAllocateMemory, vk().vkFreeMemory,
                       {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type});
  check(vk().vkBindBufferMemory(device_, made.buffer.get(), made.memory.get(), 0));
  if (place == Place::host) {
    void* mapped = nullptr;
    check(vk().vkMapMemory(device_, made.memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped));
    made.mapped = static_cast<std::byte*>(mapped);
  }
  return made;
}

void Context::submit(const std::function<void(VkCommandBuffer)>& record) const {
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vk().vkBeginCommandBuffer(commands_, &begin));
  record(commands_);
  barrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
          VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  check(vk().vkEndCommandBuffer(commands_));
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands_};
  check(vk().vkQueueSubmit(queue_, 1, &info, nullptr));
  check(vk().vkQueueWaitIdle(queue_));
}

double Context::time_ns(const std::function<void(VkCommandBuffer)>& record) const {
  submit([&](VkCommandBuffer commands) {
    vk().vkCmdResetQueryPool(commands, timestamps_, 0, 2);
    vk().vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_, 0);
    record(commands);
    vk().vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_, 1);
  });
  std::array<std::uint64_t, 2> ticks{};
  check(vk().vkGetQueryPoolResults(device_, timestamps_, 0, 2, sizeof ticks, ticks.data(),
                                   sizeof ticks[0],
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
  const std::uint64_t valid = ~std::uint64_t{0} >> (64 - gpu_->timestamp_bits);
  return static_cast<double>((ticks[1] - ticks[0]) & valid) *
         gpu_->properties.limits.timestampPeriod;
}

void wait_for_dispatches(VkCommandBuffer commands) {
  barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
          VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
}

}  // namespace rafter::vulkan
