#include "core/run/worker/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/kernels/catalogue.h"
#include "core/model/spelling.h"
#include "core/model/units.h"

namespace rafter {
namespace {

// One backend of a run: where it will measure, or why it cannot.
struct Seat {
  SessionConfig config;
  std::optional<DeviceOffer> offer;
  std::vector<Variant> variants;
  std::optional<Error> obstacle;
};

std::optional<std::uint32_t> choose_threads(std::optional<std::uint32_t> asked,
                                            const DeviceOffer& offer) {
  if (!offer.all_threads) return std::nullopt;
  if (!asked) return offer.default_threads;
  if (asked == Request::kAllThreads) return offer.all_threads;
  if (asked > offer.max_threads) {
    throw Error(
        Fault::usage,
        fmt::format("--threads: {} is too many: the limit is the {} that this process may use",
                    *asked, format_count(offer.max_threads.value_or(0), "CPU")));
  }
  return asked;
}

Seat seat(const std::string& backend, const Request& request, Backends& backends) {
  Seat seat{.config = {.backend = backend, .arch = request.arch}};
  const BackendStatus& status = backends.status(backend);
  try {
    if (!status.available()) {
      throw Error(Fault::unavailable, status.reason.value_or(""), status.remedy.value_or(""));
    }
    // Where CPUs and GPUs run side by side, --device picks the GPU.
    const bool mixed = request.kind == TargetKind::compare || request.kind == TargetKind::roofline;
    seat.config.device_index = mixed && status.devices[0].all_threads ? 0 : request.device;
    if (seat.config.device_index >= status.devices.size()) {
      throw Error(Fault::unavailable,
                  fmt::format("there is no device {}: {} has {}", request.device, backend,
                              format_count(status.devices.size(), "device")));
    }
    seat.offer = status.devices[seat.config.device_index];
    seat.config.threads = choose_threads(request.threads, *seat.offer);
    seat.variants = backends.describe(seat.config).variants;
  } catch (const Error& error) {
    if (error.fault() == Fault::usage) throw;
    seat.obstacle = error;
  }
  return seat;
}

void add_roof_job(const Seat& seat, std::optional<std::uint32_t> threads, Plan& plan) {
  if (!seat.offer || seat.offer->roof_backends.empty()) return;
  if (std::ranges::any_of(plan.roofs, [&](const RoofJob& job) {
        return same_resources(job.resources(), Resources{seat.offer->device, threads});
      })) {
    return;
  }
  RoofJob job{.offer = *seat.offer};
  for (const auto& backend : job.offer.roof_backends) {
    job.configs.push_back({backend, seat.config.device_index, threads});
  }
  plan.roofs.push_back(job);
}

Error too_large(const Case& work, double bytes, const DeviceOffer& offer) {
  return {Fault::usage,
          fmt::format("{} {} needs {}, and the limit is the {} that {} can use",
                      work.operation->name, format_shape(work.shape), format_bytes(bytes),
                      format_bytes(static_cast<double>(offer.usable_bytes)), offer.device.name),
          "Choose a smaller size."};
}

// Refuses a case that fits on none of the devices. One that fits on some is a row on the others.
void require_room(const Case& work, double bytes, const std::vector<Seat>& seats) {
  const DeviceOffer* roomiest = nullptr;
  for (const Seat& seat : seats) {
    if (seat.offer && (roomiest == nullptr || seat.offer->usable_bytes > roomiest->usable_bytes)) {
      roomiest = &*seat.offer;
    }
  }
  if (roomiest != nullptr && bytes > static_cast<double>(roomiest->usable_bytes)) {
    throw too_large(work, bytes, *roomiest);
  }
}

Entry blank_entry(const Case& work, const Problem& problem, const Seat& seat, Cache cache) {
  Entry entry{.name = std::string(work.operation->name),
              .op = std::string(work.operation->name),
              .dtype = std::string(name_of(work.dtype)),
              .size = work.shape,
              .size_class = size_class(work.shape),
              .backend = seat.config.backend,
              .threads = seat.config.threads,
              .cache = cache,
              .flops = problem.flops,
              .bytes = {.core = problem.bytes},
              .work_origin = "formula",
              .pattern = work.operation->pattern,
              .intensity = problem.flops / problem.bytes};
  if (seat.offer) {
    entry.device_index = seat.config.device_index;
    entry.device = seat.offer->device;
    entry.working_set_bytes = static_cast<std::uint64_t>(problem.footprint_bytes());
  }
  return entry;
}

void add_entries(const Case& work, const Problem& problem, const Seat& seat, Cache cache,
                 Plan& plan) {
  Entry entry = blank_entry(work, problem, seat, cache);
  std::vector<Variant> variants = seat.variants;
  std::erase_if(variants,
                [&](const Variant& v) { return v.op != entry.op || v.dtype != entry.dtype; });

  std::optional<Error> obstacle = seat.obstacle;
  if (!obstacle && variants.empty()) {
    obstacle.emplace(Fault::unavailable, fmt::format("{} has no {} {}", entry.backend,
                                                     name_of(work.dtype), entry.name));
  }
  if (!obstacle &&
      problem.footprint_bytes() > static_cast<double>(seat.offer.value().usable_bytes)) {
    obstacle = too_large(work, problem.footprint_bytes(), seat.offer.value());
  }
  if (obstacle) {
    plan.entries.push_back({.entry = with_obstacle(entry, *obstacle)});
    return;
  }
  add_roof_job(seat, seat.config.threads, plan);
  for (const Variant& variant : variants) {
    entry.variant = variant.name;
    entry.kernel_source = variant.provider;
    entry.kernel_revision_hash = variant.revision_hash;
    entry.flops_by_type = {{variant.roof.empty() ? variant.dtype : variant.roof, problem.flops}};
    entry.roof_backend = known(variant.roof_backend.c_str());
    plan.entries.push_back({seat.config, variant, entry});
  }
}

void add_cases(const Request& request, const std::vector<Seat>& seats, bool refuse, Plan& plan) {
  for (const Case& work : request.cases) {
    const Problem problem = work.operation->problem(work.shape, work.dtype);
    if (refuse) require_room(work, problem.footprint_bytes(), seats);
    for (const Seat& seat : seats) add_entries(work, problem, seat, request.cache, plan);
  }
}

// The best of the backends that measure a device's roofs: for the CPU, its widest instruction set.
std::string best_sibling(const std::string& backend, Backends& backends) {
  const auto& devices = backends.status(backend).devices;
  return devices.empty() || devices[0].roof_backends.empty() ? backend
                                                             : devices[0].roof_backends.back();
}

Plan plan_profile(const Request& request, Backends& backends) {
  std::vector<std::string> names = request.backends;
  if (names.empty() && request.kind == TargetKind::simd) names = {best_sibling("sse2", backends)};
  if (names.empty()) {
    names = backends.names();
    std::erase_if(names, [&](const auto& name) { return !backends.status(name).available(); });
  }
  if (names.empty())
    throw Error(Fault::unavailable, "no backend is available", "`rafter doctor` says why.");
  if (request.reference) require_known("reference", *request.reference, names);
  std::vector<Seat> seats;
  seats.reserve(names.size());
  for (const auto& name : names) seats.push_back(seat(name, request, backends));
  Plan plan;
  add_cases(request, seats, true, plan);
  return plan;
}

// `name` is a backend, or "cpu" for the widest instruction set on one thread and on all.
Plan plan_roofline(const std::string& name, const Request& request, Backends& backends,
                   bool first) {
  std::vector<Seat> seats{
      seat(name == "cpu" ? best_sibling("scalar", backends) : name, request, backends)};
  if (name == "cpu" && !request.threads && seats[0].offer && seats[0].offer->all_threads > 1U) {
    seats.push_back(seat("parallel", request, backends));
  }
  Plan plan;
  if (const auto& obstacle = seats[0].obstacle) {
    plan.findings.push_back({Severity::error,
                             fmt::format("{} has no roofs: {}", name, obstacle->what()),
                             obstacle->remedy_if_any()});
  } else if (seats[0].config.threads && !request.threads) {
    add_roof_job(seats[0], 1, plan);
    add_roof_job(seats[0], seats[0].offer.value().all_threads, plan);
  } else {
    add_roof_job(seats[0], seats[0].config.threads, plan);
  }
  add_cases(request, seats, first, plan);
  return plan;
}

// One plugin's device, if it has one with roofs.
Plan plan_plugin(const std::vector<std::string>& provided, const Request& request,
                 Backends& backends, bool first) {
  for (const auto& name : provided) {
    const auto& devices = backends.status(name).devices;
    if (devices.empty() || devices[0].roof_backends.empty()) continue;
    return plan_roofline(name == "scalar" ? "cpu" : devices[0].roof_backends.back(), request,
                         backends, first);
  }
  return {};
}

}  // namespace

Entry with_obstacle(Entry entry, const Error& obstacle) {
  entry.status = obstacle.fault() == Fault::failed ? Status::failed : Status::unavailable;
  entry.reason = obstacle.what();
  entry.remedy = obstacle.remedy_if_any();
  return entry;
}

Plan plan_gpu_roofs(std::uint32_t device, Backends& backends) {
  Plan plan;
  add_roof_job(seat("cuda", {.device = device}, backends), std::nullopt, plan);
  return plan;
}

std::vector<std::function<Plan()>> plan_stages(const Request& request, Backends& backends) {
  const bool roofline = request.kind == TargetKind::roofline;
  std::vector<std::string> valid = backends.names();
  if (roofline) valid.insert(valid.begin(), "cpu");
  for (const auto& name : request.backends) require_known("backend", name, valid);

  if (!roofline) return {[&] { return plan_profile(request, backends); }};
  std::vector<std::function<Plan()>> stages;
  stages.reserve(backends.names().size());
  for (const auto& name : request.backends) {
    stages.emplace_back(
        [&, first = stages.empty()] { return plan_roofline(name, request, backends, first); });
  }
  if (!stages.empty()) return stages;
  for (const auto& provided : backends.by_plugin()) {
    stages.emplace_back(
        [&, first = stages.empty()] { return plan_plugin(provided, request, backends, first); });
  }
  return stages;
}

}  // namespace rafter
