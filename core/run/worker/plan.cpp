#include "core/run/worker/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>

#include "core/model/spelling.h"
#include "core/run/worker/entry_plan.h"

namespace rafter {
namespace {

Plan plan_profile(const Request& request, Backends& backends) {
  Plan plan;
  std::vector<std::string> names = request.backends;
  if (request.cases.empty()) {
    add_user_cases(request, backends, plan);
    return plan;
  }
  if (names.empty() && request.kind != TargetKind::compare)
    names = {best_sibling("scalar", backends)};
  if (names.empty()) {
    names = backends.usual_names();
    std::erase_if(names, [&](const auto& name) { return !backends.status(name).available(); });
  }
  if (names.empty())
    throw Error(Fault::unavailable, "no backend is available", "`rafter doctor` says why.");
  std::vector<std::string> rivals = names;
  for (const UserCode& user : request.users) rivals.push_back(user.backend);
  if (request.reference) require_known("reference", *request.reference, rivals);
  std::vector<Seat> seats;
  seats.reserve(names.size());
  for (const auto& name : names) seats.push_back(take_seat(name, request, backends));
  if (request.kind == TargetKind::scaling && !seats[0].obstacle)
    seats = scaling_seats(seats[0], backends);
  add_cases(request, seats, true, plan);
  if (request.users.empty()) return plan;
  add_user_cases(request, backends, plan);
  std::ranges::stable_sort(plan.entries, {}, [&](const EntryJob& job) {
    return std::ranges::find(request.cases, job.entry.size, &Case::shape);
  });
  return plan;
}

// `name` is a backend, or "cpu" for the widest instruction set on one thread and on all.
Plan plan_roofline(const std::string& name, const Request& request, Backends& backends,
                   bool first) {
  std::vector<Seat> seats{
      take_seat(name == "cpu" ? best_sibling("scalar", backends) : name, request, backends)};
  if (name == "cpu" && !request.threads && seats[0].offer && seats[0].offer->all_threads > 1U) {
    seats.push_back(take_seat("parallel", request, backends));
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

// One plugin's device, if it has one with roofs that is real hardware and is not among `seen`.
Plan plan_plugin(const std::vector<std::string>& provided, const Request& request,
                 Backends& backends, bool first, std::set<std::string>& seen) {
  for (const auto& name : provided) {
    if (!reaches_own_devices(name)) continue;
    const auto& devices = backends.status(name).devices;
    if (devices.empty() || devices[0].roof_backends.empty()) continue;
    const Device& device = devices[request.device < devices.size() ? request.device : 0].device;
    if (device.software || (device.uuid && !seen.insert(*device.uuid).second)) break;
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
  add_roof_job(take_seat("cuda", {.device = device}, backends), std::nullopt, plan);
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
  const auto seen = std::make_shared<std::set<std::string>>();
  for (const auto& provided : backends.by_plugin()) {
    stages.emplace_back([&, seen, first = stages.empty()] {
      return plan_plugin(provided, request, backends, first, *seen);
    });
  }
  return stages;
}

}  // namespace rafter
