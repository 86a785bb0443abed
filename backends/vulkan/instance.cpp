#include "backends/vulkan/instance.h"

#include <algorithm>
#include <optional>

#include "backends/support/uuid.h"

namespace rafter::vulkan {
namespace {

constexpr const char* kInstallDriver =
    "Install your GPU's Vulkan driver. mesa-vulkan-drivers has those of AMD and Intel, and one "
    "that runs on the CPU.";

// Calls one of Vulkan's functions that give a count and then a list.
template <class T>
std::vector<T> listed(const auto& function, auto... arguments) {
  std::uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<T> all(count);
  function(arguments..., &count, all.data());
  all.resize(count);
  return all;
}

shaders::Adapter adapter_of(const Gpu& gpu) {
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                         &v12};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v11};
  vk().vkGetPhysicalDeviceProperties2(gpu.handle, &all);
  const Features features(gpu);
  const VkPhysicalDeviceLimits& limits = gpu.properties.limits;

  shaders::Adapter adapter{
      .name = gpu.properties.deviceName,
      .driver = fmt::format("{} {}", v12.driverName, v12.driverInfo),
      .vendor_id = gpu.properties.vendorID,
      .device_id = gpu.properties.deviceID,
      .software = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
      .own_memory = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
      .f16 = features.v12.shaderFloat16 != 0 && features.v11.storageBuffer16BitAccess != 0,
      .f64 = features.core.features.shaderFloat64 != 0,
      .limits = {.buffer_bytes = v11.maxMemoryAllocationSize,
                 .storage_bytes = limits.maxStorageBufferRange,
                 .uniform_bytes = limits.maxUniformBufferRange,
                 .shared_bytes = limits.maxComputeSharedMemorySize,
                 .threads = limits.maxComputeWorkGroupInvocations}};
  std::ranges::copy(limits.maxComputeWorkGroupCount, adapter.limits.grid.begin());
  if (!adapter.software) adapter.uuid = plugin::uuid_text(std::span(v11.deviceUUID));
  for (const VkMemoryHeap& heap : std::span(gpu.memory.memoryHeaps, gpu.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
      adapter.memory_bytes = std::max(adapter.memory_bytes, heap.size);
  }
  return adapter;
}

std::optional<Gpu> inspect(VkPhysicalDevice handle) {
  Gpu gpu{handle};
  vk().vkGetPhysicalDeviceProperties(handle, &gpu.properties);
  vk().vkGetPhysicalDeviceMemoryProperties(handle, &gpu.memory);
  const auto families =
      listed<VkQueueFamilyProperties>(vk().vkGetPhysicalDeviceQueueFamilyProperties, handle);
  const auto family = std::ranges::find_if(families, [](const VkQueueFamilyProperties& own) {
    return (own.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 && own.timestampValidBits > 0;
  });
  if (gpu.properties.apiVersion < VK_API_VERSION_1_2 || family == families.end())
    return std::nullopt;
  gpu.queue_family = static_cast<std::uint32_t>(family - families.begin());
  gpu.timestamp_bits = family->timestampValidBits;
  gpu.adapter = adapter_of(gpu);
  return gpu;
}

std::vector<Gpu> find_gpus() {
  // Mesa's layer only reorders the devices, and complains where there is no display.
  setenv("NODEVICE_SELECT", "1", 0);
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "Rafter",
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  const VkResult result = vk().vkCreateInstance(&info, nullptr, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    throw Error(Fault::unavailable, "no Vulkan driver is installed", kInstallDriver);
  check(result);

  const auto handles = listed<VkPhysicalDevice>(vk().vkEnumeratePhysicalDevices, instance);
  std::vector<Gpu> found;
  for (VkPhysicalDevice handle : handles) {
    if (auto gpu = inspect(handle)) found.push_back(*std::move(gpu));
  }
  if (found.empty()) {
    throw Error(Fault::unavailable,
                handles.empty() ? "Vulkan finds no device"
                                : "no device has both Vulkan 1.2 and timestamps for compute work",
                kInstallDriver);
  }
  std::ranges::stable_sort(found, {}, [](const Gpu& gpu) { return rank(gpu.adapter); });
  return found;
}

}  // namespace

const Loader& vk() {
  static const Loader loader;
  return loader;
}

void check(VkResult result) {
  switch (result) {
    case VK_SUCCESS:
      return;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      throw shaders::out_of_memory();
    case VK_ERROR_DEVICE_LOST:
      throw shaders::device_lost("");
    default:
      throw Error(Fault::failed,
                  fmt::format("a Vulkan call gave the VkResult {}", static_cast<int>(result)));
  }
}

const std::vector<Gpu>& gpus() {
  static const std::vector<Gpu> all = find_gpus();
  return all;
}

Features::Features(const Gpu& gpu) {
  core.pNext = &v11;
  v11.pNext = &v12;
  void** end = &v12.pNext;
  const auto append = [&](auto& features) { *std::exchange(end, &features.pNext) = &features; };
  if (gpu.properties.apiVersion >= VK_API_VERSION_1_3) append(v13);
  for (const auto& extension : listed<VkExtensionProperties>(
           vk().vkEnumerateDeviceExtensionProperties, gpu.handle, nullptr)) {
    if (std::string_view(extension.extensionName) != VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)
      continue;
    extensions.push_back(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
    append(atomics);
  }
  vk().vkGetPhysicalDeviceFeatures2(gpu.handle, &core);
  // These cost time, and programs that want speed leave them off.
  core.features.robustBufferAccess = VK_FALSE;
  v11.protectedMemory = VK_FALSE;
  v12.bufferDeviceAddressCaptureReplay = VK_FALSE;
  v13.robustImageAccess = VK_FALSE;
}

}  // namespace rafter::vulkan
