#include "backends/vulkan/device.h"

#include <algorithm>
#include <cstring>

#include "backends/shaders/source.h"
#include "backends/shaders/user_shader.h"
#include "backends/vulkan/glsl.h"
#include "backends/vulkan/pipeline.h"
#include "backends/vulkan/spirv.h"

namespace rafter::vulkan {
namespace {

constexpr std::uint64_t kStagingBytes = 2 << 20;

class DeviceMemory final : public BoundMemory {
 public:
  DeviceMemory(const Context& context, const Allocation& staging, std::uint64_t bytes)
      : context_(&context), staging_(&staging) {
    allocation = context.allocate(bytes, Context::Place::device);
  }

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    for (std::uint64_t done = 0; done < from.size(); done += kStagingBytes) {
      const std::uint64_t bytes = std::min(kStagingBytes, from.size() - done);
      std::memcpy(staging_->mapped, &from[done], bytes);
      move(*staging_, allocation, {0, offset + done, bytes});
    }
  }

  void read(std::uint64_t offset, std::span<std::byte> to) override {
    for (std::uint64_t done = 0; done < to.size(); done += kStagingBytes) {
      const std::uint64_t bytes = std::min(kStagingBytes, to.size() - done);
      move(allocation, *staging_, {offset + done, 0, bytes});
      std::memcpy(&to[done], staging_->mapped, bytes);
    }
  }

  void copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) override {
    move(allocation, allocation, {from, to, bytes});
  }

  void transfer(std::uint64_t bytes, RafterDirection direction) override {
    if (twin_.bytes < bytes) twin_ = context_->allocate(bytes, Context::Place::host);
    const bool up = direction == RAFTER_TO_DEVICE;
    move(up ? twin_ : allocation, up ? allocation : twin_, {0, 0, bytes});
  }

 private:
  void move(const Allocation& from, const Allocation& to, const VkBufferCopy& region) const {
    context_->submit([&](VkCommandBuffer commands) {
      vk().vkCmdCopyBuffer(commands, from.buffer.get(), to.buffer.get(), 1, &region);
    });
  }

  const Context* context_;
  const Allocation* staging_;
  Allocation twin_;  // On the host, for timed transfers.
};

class VulkanDevice final : public shaders::Device {
 public:
  explicit VulkanDevice(const Gpu& gpu)
      : Device(gpu.adapter),
        context_(gpu),
        staging_(context_.allocate(kStagingBytes, Context::Place::host)) {}

  std::unique_ptr<shaders::Memory> allocate(std::uint64_t bytes) override {
    return std::make_unique<DeviceMemory>(context_, staging_, bytes);
  }

  shaders::Shader translate(const shaders::Kernel& kernel) override {
    shaders::Shader shader = shaders::compose(kernel, shaders::Language::glsl);
    shader.code = compile_glsl(shader.code, shader.path, {});
    return shader;
  }

  shaders::Shader load(const RafterCode& code) override {
    std::string bytes = shaders::read_shader(code.path);
    auto defines = shaders::defines_of(code);
    if (!is_spirv(bytes, code.path)) {
      const std::string text = shaders::plain_text(bytes, code.path);
      bytes = compile_glsl(text, code.path, take_macros(text, defines));
    }
    return reflect(bytes, code, defines, context_.gpu());
  }

  std::unique_ptr<shaders::Pipeline> compile(const shaders::Shader& shader) override {
    return make_pipeline(context_, shader);
  }

  double time_ns(std::span<shaders::Dispatch* const> dispatches, std::uint64_t repeats) override {
    return context_.time_ns([&](VkCommandBuffer commands) {
      for (std::uint64_t i = 0; i < repeats * dispatches.size(); ++i) {
        const auto& dispatch = static_cast<RecordedDispatch&>(*dispatches[i % dispatches.size()]);
        if (i > 0) wait_for_dispatches(commands);
        if (i == 0 || dispatches.size() > 1) dispatch.bind(commands);
        vk().vkCmdDispatch(commands, dispatch.grid[0], dispatch.grid[1], dispatch.grid[2]);
      }
    });
  }

 private:
  Context context_;
  Allocation staging_;
};

}  // namespace

shaders::Device& device_of(const Gpu& gpu) {
  // Never destroyed: at exit, a driver can be gone before this plugin is.
  static auto& devices = *new std::map<VkPhysicalDevice, VulkanDevice>;
  return devices.try_emplace(gpu.handle, gpu).first->second;
}

}  // namespace rafter::vulkan
