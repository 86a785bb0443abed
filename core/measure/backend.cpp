#include "core/measure/backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/model/error.h"
#include "core/model/hash.h"
#include "core/model/host.h"

namespace rafter {
namespace {

std::string text(const char* value) { return known(value).value_or(""); }

struct Visited {
  std::vector<DeviceOffer> devices;
  Description description;
};

void visit_device(void* context, const RafterDevice* device) {
  static_cast<Visited*>(context)->devices.push_back({
      .device = {.name = text(device->name),
                 .vendor_id = known(device->vendor_id),
                 .device_id = known(device->device_id),
                 .compute_capability = known(device->compute_capability),
                 .units = known(device->units),
                 .memory_bytes = known(device->memory_bytes),
                 .software = (device->flags & RAFTER_DEVICE_SOFTWARE) != 0,
                 .host = host_name(),
                 .uuid = known(device->uuid),
                 .allowance = known(device->allowance),
                 .backend = text(device->family),
                 .driver_version = known(device->driver_version)},
      .usable_bytes = device->usable_bytes,
      .all_threads = known(device->all_threads),
      .max_threads = known(device->max_threads),
      .default_threads = known(device->default_threads),
      .roof_backends = name_array(device->roof_backends),
      .own_memory = (device->flags & RAFTER_DEVICE_OWN_MEMORY) != 0,
  });
}

void visit_level(void* context, const RafterLevel* level) {
  static_cast<Visited*>(context)->description.levels.push_back(
      {level->level, level->flags, level->bytes, known(level->peak), known(level->peak_basis)});
}

void visit_variant(void* context, const RafterVariant* variant) {
  auto& variants = static_cast<Visited*>(context)->description.variants;
  variants.push_back({
      .index = static_cast<std::uint32_t>(variants.size()),
      .op = text(variant->op),
      .dtype = text(variant->dtype),
      .name = text(variant->name),
      .provider = text(variant->provider),
      .revision_hash =
          hash_text(fmt::format("{}\n{}\n{}\n{}", text(variant->op), text(variant->dtype),
                                text(variant->name), text(variant->revision))),
      .roof_backend = text(variant->roof_backend),
      .roof = text(variant->roof),
      .levels = variant->levels,
      .peak = known(variant->peak),
      .peak_basis = known(variant->peak_basis),
      .block = variant->block[0] == 0 ? Shape() : Shape(variant->block, variant->block + 3),
  });
}

void visit_parameter(void* context, const RafterParameter* parameter) {
  static_cast<Visited*>(context)->description.parameters.push_back(
      {text(parameter->name), static_cast<ArgumentKind>(parameter->kind), known(parameter->dtype),
       parameter->fixed_bytes, parameter->element_bytes});
}

Visited visit(auto function, auto subject) {
  Visited visited;
  const RafterVisitor visitor{sizeof visitor, &visited,      visit_device,
                              visit_level,    visit_variant, visit_parameter};
  call_plugin(function, subject, &visitor);
  return visited;
}

}  // namespace

void SessionConfig::with_view(const std::function<void(const RafterConfig*)>& use) const {
  const auto c_text = [](const auto& value) { return value ? value->c_str() : nullptr; };
  RafterConfig view{sizeof view, backend.c_str(), device_index, threads.value_or(0), c_text(arch)};
  if (!code) return use(&view);
  std::vector<const char*> defines(code->defines.size() + 1);
  std::ranges::transform(code->defines, defines.begin(), &std::string::c_str);
  const RafterCode own{sizeof own, code->path.c_str(), c_text(code->entry), defines.data()};
  view.code = &own;
  use(&view);
}

std::string Level::name() const {
  return id == RAFTER_LEVEL_DRAM ? "dram" : fmt::format("l{}", std::bit_width(id));
}

std::optional<std::string> known(const char* text) {
  if (text == nullptr || *text == '\0') return std::nullopt;
  return text;
}

std::vector<std::string> name_array(const char* const* names) {
  std::vector<std::string> list;
  for (; names != nullptr && *names != nullptr; ++names) list.emplace_back(*names);
  return list;
}

void throw_plugin_error(RafterStatus status, const RafterError& error) {
  const Fault fault = status == RAFTER_REFUSED ? Fault::usage : Fault::failed;
  throw Error(status == RAFTER_UNAVAILABLE ? Fault::unavailable : fault,
              {error.message, strnlen(error.message, sizeof error.message)},
              {error.remedy, strnlen(error.remedy, sizeof error.remedy)});
}

std::vector<DeviceOffer> list_devices(const RafterPlugin& plugin, const std::string& backend) {
  return visit(plugin.list_devices, backend.c_str()).devices;
}

Description describe(const RafterPlugin& plugin, const SessionConfig& config) {
  Description description;
  config.with_view(
      [&](const RafterConfig* view) { description = visit(plugin.describe, view).description; });
  return description;
}

}  // namespace rafter
