#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "backends/cpu/topology.h"

namespace rafter::cpu {

// A set of CPUs, with room for the most that Linux supports.
class CpuMask {
 public:
  explicit CpuMask(const Cpu& only);
  static CpuMask of_this_thread();
  void apply_to_this_thread() const;

  [[nodiscard]] cpu_set_t* data() { return sets_.data(); }
  [[nodiscard]] std::size_t bytes() const { return sizeof sets_; }

 private:
  CpuMask() = default;
  std::array<cpu_set_t, 8> sets_{};
};

// Gives zeroed, untouched memory that begins at a page, and at a huge page if it fills one.
using Mapper = std::function<std::shared_ptr<std::byte>(std::size_t bytes)>;

// One pinned thread on each CPU, the caller's being the first. OpenMP would not do: the user's
// OMP_* settings would decide its threads, their places and how they wait.
class Team {
 public:
  Team(std::span<const Cpu> cpus, Mapper mapper);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  using Work = std::function<void(std::size_t thread)>;
  // Runs `work` on every thread, and returns when all are done. It must not throw.
  void run(const Work& work);

  [[nodiscard]] std::size_t size() const { return cpus_.size(); }
  [[nodiscard]] std::span<const Cpu> cpus() const { return cpus_; }
  // Memory that the team's kernels can address.
  [[nodiscard]] std::shared_ptr<std::byte> map(std::size_t bytes) const { return mapper_(bytes); }

 private:
  void serve(std::size_t thread);
  void start(const Work* work);
  void disband();

  std::span<const Cpu> cpus_;
  Mapper mapper_;
  CpuMask caller_mask_ = CpuMask::of_this_thread();
  std::vector<std::thread> threads_;
  alignas(64) std::atomic<std::uint32_t> started_ = 0;
  const Work* work_ = nullptr;  // Null ends the threads.
  alignas(64) std::atomic<std::uint32_t> running_ = 0;
};

struct Range {
  std::size_t first, count;
};

// One of `parts` nearly equal ranges of `total` items. Each begins at a multiple of `step`.
Range share(std::size_t total, std::size_t step, std::size_t parts, std::size_t part);

}  // namespace rafter::cpu
