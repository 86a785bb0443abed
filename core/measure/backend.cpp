#include "core/measure/backend.h"

#include <fmt/core.h>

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
  });
}

Visited visit(auto function, auto subject) {
  Visited visited;
  const RafterVisitor visitor{sizeof visitor, &visited, visit_device, visit_level, visit_variant};
  call_plugin(function, subject, &visitor);
  return visited;
}

}  // namespace

RafterConfig SessionConfig::view() const {
  return {sizeof(RafterConfig), backend.c_str(), device_index, threads.value_or(0),
          arch ? arch->c_str() : nullptr};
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
  throw Error(status == RAFTER_UNAVAILABLE ? Fault::unavailable : Fault::failed,
              {error.message, strnlen(error.message, sizeof error.message)},
              {error.remedy, strnlen(error.remedy, sizeof error.remedy)});
}

std::vector<DeviceOffer> list_devices(const RafterPlugin& plugin, const std::string& backend) {
  return visit(plugin.list_devices, backend.c_str()).devices;
}

Description describe(const RafterPlugin& plugin, const SessionConfig& config) {
  const RafterConfig view = config.view();
  return visit(plugin.describe, &view).description;
}

}  // namespace rafter
