#include "backends/cpu/team.h"

#include <algorithm>
#include <chrono>

#include "backends/cpu/processor.h"

namespace rafter::cpu {
namespace {

// A sleeping thread takes tens of microseconds to wake, so threads spin between calls. An idle team
// must soon leave its CPUs to the next one.
constexpr auto kSpin = std::chrono::microseconds(300);

void await_change(const std::atomic<std::uint32_t>& value, std::uint32_t old) {
  const auto until = std::chrono::steady_clock::now() + kSpin;
  for (unsigned spins = 1; value.load(std::memory_order_acquire) == old; ++spins) {
    spin_pause();
    if (spins % 256 == 0 && std::chrono::steady_clock::now() > until) value.wait(old);
  }
}

}  // namespace

CpuMask::CpuMask(const Cpu& only) { CPU_SET_S(only.os_index, bytes(), data()); }

CpuMask CpuMask::of_this_thread() {
  CpuMask mask;
  sched_getaffinity(0, mask.bytes(), mask.data());
  return mask;
}

void CpuMask::apply_to_this_thread() const { sched_setaffinity(0, bytes(), sets_.data()); }

Team::Team(std::span<const Cpu> cpus, Mapper mapper) : cpus_(cpus), mapper_(std::move(mapper)) {
  try {
    for (std::size_t thread = 1; thread < size(); ++thread) {
      // A new thread inherits its creator's mask, so it starts on its own CPU and not behind this
      // one.
      CpuMask(cpus_[thread]).apply_to_this_thread();
      threads_.emplace_back(&Team::serve, this, thread);
    }
  } catch (...) {
    disband();
    throw;
  }
  CpuMask(cpus_[0]).apply_to_this_thread();
}

Team::~Team() { disband(); }

void Team::disband() {
  start(nullptr);
  for (std::thread& thread : threads_) thread.join();
  caller_mask_.apply_to_this_thread();
}

void Team::start(const Work* work) {
  work_ = work;
  running_.store(static_cast<std::uint32_t>(threads_.size()), std::memory_order_relaxed);
  ++started_;
  started_.notify_all();
}

void Team::run(const Work& work) {
  if (threads_.empty()) return work(0);
  start(&work);
  work(0);
  while (running_.load(std::memory_order_acquire) != 0) spin_pause();
}

void Team::serve(std::size_t thread) {
  for (std::uint32_t served = 0;; ++served) {
    await_change(started_, served);
    if (work_ == nullptr) return;
    (*work_)(thread);
    running_.fetch_sub(1, std::memory_order_release);
  }
}

Range share(std::size_t total, std::size_t step, std::size_t parts, std::size_t part) {
  const std::size_t steps = (total + step - 1) / step;
  const auto edge = [&](std::size_t i) { return std::min(steps * i / parts * step, total); };
  return {edge(part), edge(part + 1) - edge(part)};
}

}  // namespace rafter::cpu
