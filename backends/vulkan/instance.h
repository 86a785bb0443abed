#pragma once

#include <vulkan/vulkan_core.h>

#include <vector>

#include "backends/shaders/device.h"
#include "backends/support/library.h"

namespace rafter::vulkan {

struct Loader {
  plugin::Library library{{"libvulkan.so.1"},
                          "the Vulkan loader, libvulkan.so.1, is not installed",
                          "Install libvulkan1, and your GPU's Vulkan driver."};
  RAFTER_IMPORT(vkAllocateCommandBuffers);
  RAFTER_IMPORT(vkAllocateDescriptorSets);
  RAFTER_IMPORT(vkAllocateMemory);
  RAFTER_IMPORT(vkBeginCommandBuffer);
  RAFTER_IMPORT(vkBindBufferMemory);
  RAFTER_IMPORT(vkCmdBindDescriptorSets);
  RAFTER_IMPORT(vkCmdBindPipeline);
  RAFTER_IMPORT(vkCmdCopyBuffer);
  RAFTER_IMPORT(vkCmdDispatch);
  RAFTER_IMPORT(vkCmdPipelineBarrier);
  RAFTER_IMPORT(vkCmdPushConstants);
  RAFTER_IMPORT(vkCmdResetQueryPool);
  RAFTER_IMPORT(vkCmdWriteTimestamp);
  RAFTER_IMPORT(vkCreateBuffer);
  RAFTER_IMPORT(vkCreateCommandPool);
  RAFTER_IMPORT(vkCreateComputePipelines);
  RAFTER_IMPORT(vkCreateDescriptorPool);
  RAFTER_IMPORT(vkCreateDescriptorSetLayout);
  RAFTER_IMPORT(vkCreateDevice);
  RAFTER_IMPORT(vkCreateInstance);
  RAFTER_IMPORT(vkCreatePipelineLayout);
  RAFTER_IMPORT(vkCreateQueryPool);
  RAFTER_IMPORT(vkCreateShaderModule);
  RAFTER_IMPORT(vkDestroyBuffer);
  RAFTER_IMPORT(vkDestroyDescriptorPool);
  RAFTER_IMPORT(vkDestroyDescriptorSetLayout);
  RAFTER_IMPORT(vkDestroyPipeline);
  RAFTER_IMPORT(vkDestroyPipelineLayout);
  RAFTER_IMPORT(vkDestroyShaderModule);
  RAFTER_IMPORT(vkEndCommandBuffer);
  RAFTER_IMPORT(vkEnumerateDeviceExtensionProperties);
  RAFTER_IMPORT(vkEnumeratePhysicalDevices);
  RAFTER_IMPORT(vkFreeMemory);
  RAFTER_IMPORT(vkGetBufferMemoryRequirements);
  RAFTER_IMPORT(vkGetDeviceQueue);
  RAFTER_IMPORT(vkGetPhysicalDeviceFeatures2);
  RAFTER_IMPORT(vkGetPhysicalDeviceMemoryProperties);
  RAFTER_IMPORT(vkGetPhysicalDeviceProperties);
  RAFTER_IMPORT(vkGetPhysicalDeviceProperties2);
  RAFTER_IMPORT(vkGetPhysicalDeviceQueueFamilyProperties);
  RAFTER_IMPORT(vkGetQueryPoolResults);
  RAFTER_IMPORT(vkMapMemory);
  RAFTER_IMPORT(vkQueueSubmit);
  RAFTER_IMPORT(vkQueueWaitIdle);
  RAFTER_IMPORT(vkUpdateDescriptorSets);
};

// Throws an unavailable Error if it is not installed.
const Loader& vk();

// Throws unless the result is a success.
void check(VkResult result);

// A device that has Vulkan 1.2, and a queue for compute work with timestamps.
struct Gpu {
  VkPhysicalDevice handle;
  shaders::Adapter adapter;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceMemoryProperties memory;
  std::uint32_t queue_family, timestamp_bits;
};

// Discrete GPUs first, and software last. Throws an unavailable Error if there is none.
const std::vector<Gpu>& gpus();

// All that a device can do, as the chain that vkCreateDevice takes.
struct Features {
  explicit Features(const Gpu& gpu);
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  std::vector<const char*> extensions;
};

}  // namespace rafter::vulkan
