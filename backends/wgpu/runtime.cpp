#include "backends/wgpu/runtime.h"

#include <algorithm>
#include <cstring>

namespace rafter::wgpu {
namespace {

bool has(WGPUAdapter adapter, auto feature) {
  return api().wgpuAdapterHasFeature(adapter, static_cast<WGPUFeatureName>(feature)) != 0;
}

WGPULimits limits_of(WGPUAdapter adapter) {
  WGPULimits limits{};
  api().wgpuAdapterGetLimits(adapter, &limits);
  return limits;
}

shaders::Adapter inspect(WGPUAdapter handle) {
  WGPUAdapterInfo info{};
  api().wgpuAdapterGetInfo(handle, &info);
  const WGPULimits limits = limits_of(handle);
  const std::uint32_t side = limits.maxComputeWorkgroupsPerDimension;
  shaders::Adapter adapter{
      .name = text_of(info.device),
      .driver = fmt::format("{} {}", text_of(info.vendor), text_of(info.description)),
      .vendor_id = info.vendorID,
      .device_id = info.deviceID,
      .software = info.adapterType == WGPUAdapterType_CPU,
      .own_memory = info.adapterType == WGPUAdapterType_DiscreteGPU,
      .f16 = has(handle, WGPUFeatureName_ShaderF16),
      .f64 = has(handle, WGPUNativeFeature_ShaderF64),
      .limits = {limits.maxBufferSize,
                 limits.maxStorageBufferBindingSize,
                 limits.maxUniformBufferBindingSize,
                 limits.maxComputeWorkgroupStorageSize,
                 limits.maxComputeInvocationsPerWorkgroup,
                 {side, side, side}}};
  api().wgpuAdapterInfoFreeMembers(info);
  return adapter;
}

std::vector<NativeAdapter> find_adapters(std::string_view backend) {
  // As for the vulkan backend.
  setenv("NODEVICE_SELECT", "1", 0);
  // OpenGL would list each device a second time, and fails on some.
  const WGPUInstanceBackend kinds =
      backend == "metal" ? WGPUInstanceBackend_Metal : WGPUInstanceBackend_Primary;
  const WGPUInstanceExtras extras{
      .chain = {nullptr, static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
      .backends = kinds,
      .flags = WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{&extras.chain};
  WGPUInstance instance = api().wgpuCreateInstance(&descriptor);
  const WGPUInstanceEnumerateAdapterOptions options{nullptr, kinds};
  std::vector<WGPUAdapter> handles(
      api().wgpuInstanceEnumerateAdapters(instance, &options, nullptr));
  api().wgpuInstanceEnumerateAdapters(instance, &options, handles.data());

  std::vector<NativeAdapter> found;
  std::vector<shaders::Adapter> earlier;
  for (WGPUAdapter handle : handles) {
    earlier.push_back(completed(inspect(handle), earlier));
    if (has(handle, WGPUFeatureName_TimestampQuery)) found.push_back({handle, earlier.back()});
  }
  if (found.empty()) {
    throw Error(Fault::unavailable,
                handles.empty() ? "wgpu finds no device" : "no device of wgpu has timestamps",
                "On Linux it needs libvulkan1 and your GPU's Vulkan driver.");
  }
  std::ranges::stable_sort(found, {}, [](const NativeAdapter& own) { return rank(own.adapter); });
  return found;
}

// Callbacks cannot throw, so they leave the first error here.
void note(void* slot, const Error& error) {
  auto& first = *static_cast<std::optional<Error>*>(slot);
  if (!first) first = error;
}

void on_error(const WGPUDevice* /*device*/, WGPUErrorType type, WGPUStringView message, void* slot,
              void* /*unused*/) {
  note(slot, type == WGPUErrorType_OutOfMemory ? shaders::out_of_memory()
                                               : Error(Fault::failed, text_of(message)));
}

void on_loss(const WGPUDevice* /*device*/, WGPUDeviceLostReason /*reason*/, WGPUStringView message,
             void* slot, void* /*unused*/) {
  note(slot, shaders::device_lost(text_of(message)));
}

}  // namespace

const Runtime& api() {
  static const Runtime runtime;
  return runtime;
}

std::string text_of(WGPUStringView view) {
  if (view.data == nullptr) return {};
  return view.length == WGPU_STRLEN ? view.data : std::string(view.data, view.length);
}

const std::vector<NativeAdapter>& adapters(std::string_view backend) {
  static std::map<std::string, std::vector<NativeAdapter>> known;
  auto& own = known[std::string(backend)];
  if (own.empty()) own = find_adapters(backend);
  return own;
}

Context::Context(WGPUAdapter adapter) {
  std::vector<WGPUFeatureName> features;
  for (const int feature :
       std::initializer_list<int>{WGPUFeatureName_TimestampQuery, WGPUFeatureName_ShaderF16,
                                  WGPUNativeFeature_ShaderF64, WGPUNativeFeature_ShaderInt64,
                                  WGPUNativeFeature_Subgroup, WGPUNativeFeature_SubgroupBarrier}) {
    if (has(adapter, feature)) features.push_back(static_cast<WGPUFeatureName>(feature));
  }
  const WGPULimits limits = limits_of(adapter);
  const WGPUDeviceDescriptor descriptor{
      .requiredFeatureCount = features.size(),
      .requiredFeatures = features.data(),
      .requiredLimits = &limits,
      .deviceLostCallbackInfo = {nullptr, WGPUCallbackMode_AllowSpontaneous, on_loss, &error_},
      .uncapturedErrorCallbackInfo = {nullptr, on_error, &error_}};
  // It answers before it returns.
  const auto on_device = [](WGPURequestDeviceStatus, WGPUDevice device, WGPUStringView message,
                            void* slot, void* result) {
    *static_cast<WGPUDevice*>(result) = device;
    if (device == nullptr) note(slot, {Fault::unavailable, text_of(message)});
  };
  api().wgpuAdapterRequestDevice(adapter, &descriptor,
                                 {nullptr, WGPUCallbackMode_AllowSpontaneous, on_device, &error_,
                                  static_cast<void*>(&device_)});
  check();
  queue_ = api().wgpuDeviceGetQueue(device_);
}

void Context::check() {
  if (const auto error = std::exchange(error_, std::nullopt)) throw Error(*error);
}

Owned<WGPUBuffer> Context::buffer(std::uint64_t bytes, WGPUBufferUsage usage) {
  const WGPUBufferDescriptor descriptor{.usage = usage, .size = bytes};
  Owned<WGPUBuffer> made(api().wgpuDeviceCreateBuffer(device_, &descriptor),
                         api().wgpuBufferRelease);
  check();
  return made;
}

void Context::submit(const std::function<void(WGPUCommandEncoder)>& record) {
  const Owned<WGPUCommandEncoder> encoder(api().wgpuDeviceCreateCommandEncoder(device_, nullptr),
                                          api().wgpuCommandEncoderRelease);
  record(encoder.get());
  WGPUCommandBuffer commands = api().wgpuCommandEncoderFinish(encoder.get(), nullptr);
  const Owned<WGPUCommandBuffer> owner(commands, api().wgpuCommandBufferRelease);
  check();
  api().wgpuQueueSubmit(queue_, 1, &commands);
  api().wgpuDevicePoll(device_, 1, nullptr);
  check();
}

void Context::read(WGPUBuffer buffer, std::span<std::byte> to) {
  bool answered = false;
  const auto on_map = [](WGPUMapAsyncStatus status, WGPUStringView message, void* slot,
                         void* done) {
    *static_cast<bool*>(done) = true;
    if (status != WGPUMapAsyncStatus_Success) note(slot, {Fault::failed, text_of(message)});
  };
  api().wgpuBufferMapAsync(
      buffer, WGPUMapMode_Read, 0, to.size(),
      {nullptr, WGPUCallbackMode_AllowSpontaneous, on_map, &error_, &answered});
  while (!answered) api().wgpuDevicePoll(device_, 1, nullptr);
  check();
  std::memcpy(to.data(), api().wgpuBufferGetConstMappedRange(buffer, 0, to.size()), to.size());
  api().wgpuBufferUnmap(buffer);
}

}  // namespace rafter::wgpu
