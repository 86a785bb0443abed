#include "backends/shaders/backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "backends/shaders/user_shader.h"
#include "backends/shaders/wake.h"
#include "core/model/hash.h"

namespace rafter::shaders {
namespace {

std::vector<Recipe> all_recipes(const Adapter& adapter) {
  std::vector<Recipe> recipes = kernel_recipes(adapter);
  std::ranges::move(probe_recipes(adapter), std::back_inserter(recipes));
  return recipes;
}

class ShaderSession final : public RafterSession {
 public:
  ShaderSession(const RafterConfig& config, Device& device) : device_(&device) {
    wake(device);
    if (config.code != nullptr) {
      user_.emplace(device, *config.code);
    } else {
      recipes_ = all_recipes(device.adapter());
    }
  }

  std::unique_ptr<RafterBuffer> allocate(std::uint64_t bytes) override {
    return std::make_unique<Buffer>(*device_, bytes);
  }

  std::unique_ptr<RafterKernel> prepare(std::uint32_t variant,
                                        const plugin::Arguments& arguments) override {
    auto launch = std::make_unique<Launch>(*device_);
    user_ ? user_->bind(arguments, *launch) : recipes_.at(variant).bind(arguments, *launch);
    return launch;
  }

  void evict() override {
    if (!eviction_) eviction_ = make_eviction(*device_);
    eviction_();
  }

  // None of these interfaces reports a clock.
  void conditions(RafterConditions& /*conditions*/) override {}

 private:
  Device* device_;
  std::vector<Recipe> recipes_;
  std::optional<UserShader> user_;
  std::function<void()> eviction_;
};

void describe_code(const RafterConfig& config, Device& device, const RafterVisitor& visitor) {
  const UserShader user(device, *config.code);
  const Shader& shader = user.shader();
  std::string revision = hash_text(shader.code);
  for (const auto& [name, value] : shader.overrides) revision += fmt::format(" {}={}", name, value);
  const RafterVariant variant{.size = sizeof variant,
                              .op = shader.entry.c_str(),
                              .revision = revision.c_str(),
                              .roof_backend = config.backend,
                              .block = {shader.block[0], shader.block[1], shader.block[2]}};
  visitor.variant(visitor.context, &variant);
  user.visit_parameters(visitor);
}

}  // namespace

void visit_adapter(const std::string& backend, const Adapter& adapter,
                   const RafterVisitor& visitor) {
  const std::array<const char*, 2> roof_backends{backend.c_str(), nullptr};
  RafterDevice device{.size = sizeof device,
                      .family = backend.c_str(),
                      .name = adapter.name.c_str(),
                      .vendor_id = adapter.vendor_id,
                      .device_id = adapter.device_id,
                      .driver_version = adapter.driver.c_str(),
                      .uuid = adapter.uuid.c_str(),
                      .memory_bytes = adapter.memory_bytes,
                      .usable_bytes = usable_bytes(adapter),
                      .roof_backends = roof_backends.data()};
  if (adapter.software) device.flags |= RAFTER_DEVICE_SOFTWARE;
  if (adapter.own_memory) device.flags |= RAFTER_DEVICE_OWN_MEMORY;
  visitor.device(visitor.context, &device);
}

void describe(const RafterConfig& config, const Adapter& adapter,
              Device& (&open)(const RafterConfig&), const RafterVisitor& visitor) {
  // No size of a cache is reported. A CPU runs shaders too slowly for its caches to show.
  const RafterLevel cache{sizeof cache, RAFTER_LEVEL_L2, RAFTER_LEVEL_UNSURE};
  if (!adapter.software) visitor.level(visitor.context, &cache);
  const RafterLevel dram{sizeof dram, RAFTER_LEVEL_DRAM, 0, usable_bytes(adapter)};
  visitor.level(visitor.context, &dram);

  if (config.code != nullptr) return describe_code(config, open(config), visitor);
  for (const Recipe& recipe : all_recipes(adapter)) {
    // Each backend builds the one source with a compiler of its own.
    const std::string revision = recipe.revision + config.backend;
    const RafterVariant variant{.size = sizeof variant,
                                .op = recipe.op.c_str(),
                                .dtype = recipe.dtype.c_str(),
                                .name = recipe.name.c_str(),
                                .provider = "rafter",
                                .revision = revision.c_str(),
                                .roof_backend = config.backend,
                                .roof = recipe.roof.c_str(),
                                .levels = recipe.levels};
    visitor.variant(visitor.context, &variant);
  }
}

std::unique_ptr<RafterSession> make_session(const RafterConfig& config, Device& device) {
  return std::make_unique<ShaderSession>(config, device);
}

}  // namespace rafter::shaders
