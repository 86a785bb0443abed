#include "collectors/cpu/stops.h"

#include <algorithm>

#include "core/measure/clock.h"

namespace rafter::sampling {
namespace {

// On a busy machine, a thread has to wait for its turn before it can stop.
constexpr double kCatchPatienceNs = 10e6;

}  // namespace

Stops::Stops(pid_t child, bool from_birth)
    : tree_(child), tracer(child, std::bind_front(&Stops::record, this)) {
  if (from_birth) return;
  tree_.refresh();
  for (auto& [id, thread] : tree_.threads) thread.accounted_ns = thread.cpu_ns().value_or(0);
}

const std::vector<ThreadId>& Stops::sample_all() {
  tree_.refresh();
  std::erase_if(spaces_, [&](const auto& own) {
    const auto first = tree_.threads.lower_bound({own.first, 0});
    return first == tree_.threads.end() || first->first.process != own.first;
  });
  std::vector<ThreadId> running;
  for (auto& [id, thread] : tree_.threads) {
    if (request(id, thread)) running.push_back(id);
    // Those that have stopped must not wait for all the others.
    if (running.size() % 4 == 3) tracer.serve(0);
  }
  return running_ = std::move(running);
}

bool Stops::request(ThreadId id, Thread& thread) {
  const auto state = [&] { return thread.state().value_or(ThreadState()); };
  const ThreadState before = state();
  if (!before.running) return false;
  thread.image = before.image;
  // Its check for leaks attaches to the threads, and fails the program if one is held.
  const int error = before.sanitized ? EBUSY : tracer.holds(id) ? 0 : tracer.request(id);
  // One that is ending refuses too.
  if (const auto cpu_ns = error != 0 && state().running ? thread.cpu_ns() : std::nullopt) {
    evidence.refusal = error;
    evidence.refused_ns += *cpu_ns - std::exchange(thread.accounted_ns, *cpu_ns);
  }
  return error == 0;
}

bool Stops::catch_thread(ThreadId id, const Action& action) {
  const auto thread = tree_.threads.find(id);
  if (thread == tree_.threads.end() || !request(id, thread->second)) return false;
  wanted_.emplace(id, action);
  tracer.serve(now_ns() + kCatchPatienceNs, [&] { return !tracer.holds(id); });
  return !std::exchange(wanted_, std::nullopt);
}

Evidence Stops::finish() {
  tree_.threads.clear();
  return std::move(evidence);
}

void Stops::record(Tracee& tracee) {
  const auto found = tree_.threads.find(tracee.id);
  if (found == tree_.threads.end()) return;
  Thread& thread = found->second;
  const auto cpu_ns = thread.cpu_ns();
  if (!cpu_ns) {
    evidence.refusal = ENOSYS;
    return;
  }
  AddressSpace& own = space(tracee.id.process);
  own.update(tracee.id, thread.image, tracee.pc());
  const double spent_ns = std::max(*cpu_ns - std::exchange(thread.accounted_ns, *cpu_ns), 0.0);
  Presence& presence = evidence.samples[{own.locate(tracee.pc()), tracee.id.thread}];
  presence.process = tracee.id.process;
  presence.cpu_ns += spent_ns;
  presence.crowd_ns += spent_ns * static_cast<double>(std::max<std::size_t>(running_.size(), 1));
  ++presence.samples;
  if (!wanted_ || wanted_->first != tracee.id) return;
  const double began_ns = now_ns();
  wanted_->second(tracee, *cpu_ns);
  stalled_ns += now_ns() - began_ns;
  wanted_.reset();
}

}  // namespace rafter::sampling
