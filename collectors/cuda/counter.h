#pragma once

// Decides which launches in one context run under which counters.
//
// A kernel's figures take at least two passes: one for the hardware's counters, and one of patched
// code that counts instructions. Programs repeat their kernels, so each pass normally goes to a
// launch of its own, and nothing runs twice. Only that leaves the caches as the program has them,
// and is safe beside other threads and ranks. A kernel that is launched once needs CUPTI to replay
// it, which is done for first launches while that is safe and within a budget.

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "collectors/cuda/metric_list.h"
#include "collectors/cuda/work.h"
#include "core/formats/recording/control.h"

namespace rafter::collector {

enum class Method : std::uint8_t {
  passes,  // Each pass takes the next launches, the hardware's and the patched one in turn.
  replay,  // Each launch is replayed for all of the passes.
  lines,   // Samples the program counter.
};

struct CountedLaunch {
  Work* work;
  Need* need;  // Null for one that is only in the way.
  std::uint32_t correlation;
  spool::Time start;
  MetricSet taken;  // What it is in the pass for.
};

// What a Counter drives. Any call may throw an Error.
class Profiler {
 public:
  virtual ~Profiler() = default;

  virtual const MetricList& metrics() = 0;
  virtual spool::Time now() = 0;
  // Nothing else writes the memory that a replay restores, and there is room to save it.
  virtual bool can_replay() = 0;
  // False if work in flight may be waiting for a launch that is yet to come.
  virtual bool wait_until_idle() = 0;

  // A session has one method and one set of metrics, and takes about 0.2 s to open.
  // Each launch that a pass has room for takes a megabyte, and makes patched passes slower.
  virtual void open(Method method, const MetricSet& metrics, std::uint32_t room) = 0;
  virtual void close() = 0;
  // A pass of the hardware takes about 40 ms, and 1.5 ms for each launch in it.
  virtual void start_pass(bool patched) = 0;
  virtual void finish_pass(std::span<const CountedLaunch> launches) = 0;
  virtual void complain(const Error& error) = 0;
};

// Any thread may call anything, with the context current.
class Counter {
 public:
  Counter(Profiler& profiler, spool::Replay replay)
      : profiler_(&profiler), replay_(replay), refilled_at_(profiler.now()) {}

  // Around a launch. With no work, it is one that must not be in a pass.
  // The first returns whether it is in one, for the second.
  [[nodiscard]] bool before_launch(Work* work, std::uint32_t correlation);
  void after_launch(bool in_pass);

  // Whether another launch of this work could be of use.
  bool wants(Work& work);
  // Ends the pass, if one is open.
  void pause();
  // Before a module is unloaded. A session would go on using what it has patched of it, and crash.
  void forget_code();
  // For a timer: ends a pass that the program has left open, and with `release` the session too.
  void tidy(bool release);
  // Ends the session for good.
  void retire();

 private:
  struct Session {
    Method method;
    MetricSet metrics;
    std::uint32_t room = 1;  // For launches in a pass.

    bool operator==(const Session&) const = default;
  };

  [[nodiscard]] Kin& kin_of(const Work& work) const;
  Need* new_need(const Work& work);
  // The one that a launch of this work can serve, if any.
  Need* need_of(Work& work);
  [[nodiscard]] MetricSet likely() const;
  bool ride(Work& work, std::uint32_t correlation);
  void close_if_done();
  bool join(Work& work, std::uint32_t correlation);
  [[nodiscard]] bool should_replay(const Need& need, const Work& work);
  [[nodiscard]] std::optional<Session> session_for(const Need& need, const Work& work);
  [[nodiscard]] MetricSet of_this_pass() const;
  bool become_quiet();
  void reopen(const Session& session);
  void start_pass();
  void end_pass();
  void end_session();
  void attempt(const auto& action);

  Profiler* profiler_;
  spool::Replay replay_;
  std::mutex mutex_;  // Held through a launch that is in a pass.
  std::atomic<int> in_flight_ = 0;

  std::optional<Session> session_;
  bool has_opened_ = false;
  bool patched_turn_ = false;
  bool pass_open_ = false;
  spool::Time pass_started_at_ = 0;
  std::vector<CountedLaunch> in_pass_;

  std::deque<Need> needs_;
  std::size_t shapes_ = 0;
  std::size_t fruitless_ = 0;  // Launches since the last that was of use.
  spool::Time riding_ns_ = 0;  // What those of them that were in a pass have cost.
  int closings_ = 0, passes_on_trust_ = 0;
  MetricSet need_replay_;  // Each takes several passes on its own.

  spool::Time replay_budget_ns_ = kReplayBudgetNs;
  spool::Time refilled_at_;
  int failures_ = 0;
  spool::Time retry_at_ = 0;

  // Enough for about fifteen kernels of a small program.
  static constexpr spool::Time kReplayBudgetNs = 550'000'000;
};

}  // namespace rafter::collector
