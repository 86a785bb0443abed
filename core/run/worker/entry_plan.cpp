#include "core/run/worker/entry_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/kernels/catalogue.h"
#include "core/model/units.h"

namespace rafter {
namespace {

// What an entry does, wherever it runs.
struct Task {
  Entry entry;
  double footprint_bytes = 0;
  std::optional<UserCall> call;
};

void set_work(std::optional<double> flops, std::optional<double> bytes, const char* origin,
              Entry& entry) {
  entry.size_class = known(size_class(entry.size).c_str());
  entry.flops = flops;
  entry.bytes.core = bytes;
  if (flops || bytes) entry.work_origin = origin;
  if (flops && bytes > 0.0) entry.intensity = *flops / bytes.value();
}

Task catalogue_task(const Case& work) {
  const Problem problem = work.operation->problem(work.shape, work.dtype);
  Entry entry{.name = std::string(work.operation->name),
              .op = std::string(work.operation->name),
              .dtype = std::string(name_of(work.dtype)),
              .size = work.shape,
              .size_name = work.size_name,
              .pattern = work.operation->pattern};
  set_work(problem.flops, problem.bytes, "formula", entry);
  return {entry, problem.footprint_bytes()};
}

Task user_task(const UserCode& user, const Shape& size, const Seat& seat) {
  const UserCase bound = bind_user_code(user, size, seat.obstacle ? nullptr : &seat.description);
  const std::string function =
      seat.obstacle ? user.code.entry.value_or("main") : seat.description.variants.at(0).op;
  Entry entry{
      .name = function == "main" ? std::filesystem::path(user.code.path).stem().string() : function,
      .size = seat.obstacle ? size : bound.size,
      .kernel_source = user.code.path};
  if (bound.dtype) entry.dtype = name_of(*bound.dtype);
  if (seat.obstacle) return {entry};
  set_work(bound.flops, bound.bytes, "declared", entry);
  if (!bound.call.grid.empty())
    entry.launch = {.grid = bound.call.grid, .block = seat.description.variants[0].block};
  // Past this, a count would overflow on its way to the refusal.
  const bool vast = std::ranges::any_of(bound.call.arguments, [](const UserArgument& argument) {
    return argument.kind == ArgumentKind::buffer && argument.value > 0x1p60;
  });
  return {entry, vast ? 0x1p60 : problem_of(bound.call).footprint_bytes(), bound.call};
}

std::optional<Error> lack_of_room(const Task& task, const DeviceOffer& offer) {
  const auto usable = static_cast<double>(offer.usable_bytes);
  if (task.footprint_bytes <= usable) return std::nullopt;
  return Error(
      Fault::usage,
      fmt::format("{} {} needs {}, and the limit is the {} that {} can use", task.entry.name,
                  format_shape(task.entry.size), format_bytes(task.footprint_bytes),
                  format_bytes(usable), offer.device.name),
      "Choose a smaller size.");
}

void require_room(const Task& task, const std::vector<Seat>& seats) {
  const Seat& roomiest = *std::ranges::max_element(
      seats, {}, [](const Seat& seat) { return seat.offer ? seat.offer->usable_bytes : 0; });
  if (!roomiest.offer) return;
  if (const auto lack = lack_of_room(task, *roomiest.offer)) throw Error(*lack);
}

// Returns whether any can run.
bool add_entries(const Task& task, const Seat& seat, const Request& request, Plan& plan) {
  Entry entry = task.entry;
  entry.backend = seat.config.backend;
  entry.threads = seat.config.threads;
  entry.cache = request.cache;
  if (seat.offer) {
    entry.device_index = seat.config.device_index;
    entry.device = seat.offer->device;
    entry.working_set_bytes = static_cast<std::uint64_t>(std::min(task.footprint_bytes, 0x1p63));
  }
  std::vector<Variant> variants = seat.description.variants;
  std::erase_if(variants, [&](const Variant& v) {
    return entry.op && (v.op != entry.op || v.dtype != entry.dtype);
  });

  std::optional<Error> obstacle = seat.obstacle;
  if (!obstacle && variants.empty()) {
    obstacle.emplace(Fault::unavailable, fmt::format("{} has no {} {}", entry.backend,
                                                     entry.dtype.value_or(""), entry.name));
  }
  if (!obstacle) obstacle = lack_of_room(task, seat.offer.value());
  if (obstacle) {
    plan.entries.push_back({.entry = with_obstacle(entry, *obstacle)});
    return false;
  }
  for (const Variant& variant : variants) {
    if (entry.op) entry.kernel_source = variant.provider;
    entry.variant = known(variant.name.c_str());
    entry.kernel_revision_hash = variant.revision_hash;
    const auto roof = variant.roof.empty() ? entry.dtype : variant.roof;
    if (roof && entry.flops) entry.flops_by_type = {{*roof, *entry.flops}};
    entry.roof_backend = known(variant.roof_backend.c_str());
    plan.entries.push_back({.config = seat.config,
                            .variant = variant,
                            .entry = entry,
                            .call = task.call,
                            .runs = request.runs,
                            .time_transfers = seat.offer.value().own_memory && entry.op});
  }
  return true;
}

}  // namespace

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

void add_cases(const Request& request, const std::vector<Seat>& seats, bool refuse, Plan& plan) {
  std::vector<Task> tasks;
  std::ranges::transform(request.cases, std::back_inserter(tasks), catalogue_task);
  if (request.user) {
    for (const Shape& size : request.user->sizes)
      tasks.push_back(user_task(*request.user, size, seats.at(0)));
  }
  for (const Task& task : tasks) {
    if (refuse) require_room(task, seats);
    for (const Seat& seat : seats) {
      // Roofs for every count of a scaling run would take far longer than the run.
      const bool between =
          request.kind == TargetKind::scaling && &seat != seats.data() && &seat != &seats.back();
      if (add_entries(task, seat, request, plan) && !between)
        add_roof_job(seat, seat.config.threads, plan);
    }
  }
}

}  // namespace rafter
