#pragma once

#include <atomic>
#include <cstdint>

#include "core/formats/recording/control.h"

namespace rafter::collector {

// The one stretch of this process's life that is recorded. It begins once the worker has opened the
// capture, the program has given its trigger and enough launches are skipped.
class Capture {
 public:
  explicit Capture(spool::Control& control) : control_(&control) {}

  // Whether what happens now is recorded.
  bool is_on();
  [[nodiscard]] bool is_over() const { return phase_ == Phase::over || control_->closed; }

  // The program's own signals, which count only if they are the chosen trigger.
  void start(spool::Trigger trigger);
  void stop(spool::Trigger trigger);
  void end();

  // Around each launch of a kernel that the filter matches, or of a graph.
  void before_launch();
  void after_launch();

  // GPU work is recorded if the call that asked for it was, however late it runs.
  void note_call(std::uint32_t correlation);
  // Where launches are not watched, its time decides.
  [[nodiscard]] bool includes(std::uint32_t correlation, std::uint64_t time) const {
    if (!control_->watches_launches()) return includes_time(static_cast<std::int64_t>(time));
    return correlation >= first_call_ && correlation <= last_call_;
  }
  // For what no call asked for.
  [[nodiscard]] bool includes_time(std::int64_t time) const {
    return time >= began_at_ && time <= ended_at_;
  }

 private:
  enum class Phase : std::uint8_t { waiting, on, over };

  [[nodiscard]] bool is_armed() const;
  void end_early();

  spool::Control* control_;
  std::atomic<Phase> phase_ = Phase::waiting;
  std::atomic<bool> triggered_ = false;
  std::atomic<std::uint64_t> launches_ = 0;
  std::atomic<std::uint32_t> first_call_ = ~0U, last_call_ = 0;
  std::atomic<std::int64_t> began_at_ = INT64_MAX, ended_at_ = INT64_MAX;
};

// The process's own.
Capture& capture();

}  // namespace rafter::collector
