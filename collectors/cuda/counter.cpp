#include "collectors/cuda/counter.h"

#include <algorithm>
#include <thread>

#include "core/model/gpu_counters.h"

namespace rafter::collector {
namespace {

// Of one shape. Arguments that never repeat, such as a generator's offset, are no new work.
constexpr unsigned kMostNeedsOfAShape = 64;
constexpr unsigned kMostUnrepeatedKins = 3;

// A pass stays open for launches of no use, in the hope of a useful one, until they have cost about
// what a new pass would. A launch costs this much, and patched code runs this many times slower.
constexpr spool::Time kMostRidingNs = 25'000'000;
constexpr spool::Time kCountedLaunchNs = 1'500'000;
constexpr spool::Time kPatchedSlowdown = 40;
// A program with more shapes than this can be expected to come round many times.
constexpr std::size_t kFewShapes = 16;
// One with no more than this needs little room in a pass.
constexpr std::size_t kVeryFewShapes = 4;
constexpr std::uint32_t kSmallRoom = 6, kFullRoom = 32;
constexpr spool::Time kLongestPassNs = 300'000'000;

// Passes that may be opened for kernels which have yet to show that they repeat.
constexpr int kMostPassesOnTrust = 24;
constexpr std::uint64_t kLaunchesOfProof = 4;

// The budget for replays grows by this share of the time that passes.
constexpr spool::Time kRefillDivisor = 20;
// Going back to replays and leaving them again opens two sessions.
constexpr spool::Time kReturnToReplayNs = 450'000'000;

constexpr int kMostFailures = 8;
constexpr spool::Time kRetryNs = 200'000'000;

bool take_alike(const Work& a, const Work& b) {
  const auto [less, more] = std::minmax({a.shortest_ns.load(), b.shortest_ns.load()});
  return more <= less + (less / 8) + 1200;
}

// Whether what was counted for a kin may be of other work than this. Of the works that take one
// time, only the first can stand out.
bool stands_out(const Work& work, Kin& kin) {
  if (work.timed < 2) return false;
  const auto exemplar = std::ranges::find_if(
      kin.exemplars, [&](const Work* other) { return take_alike(work, *other); });
  if (exemplar == kin.exemplars.end()) {
    kin.exemplars.push_back(&work);
  } else if (*exemplar != &work) {
    return false;
  }
  return std::ranges::any_of(kin.need->sources, [&](const Work* source) {
    if (source == &work) return false;
    if (source->timed > 0) return !take_alike(work, *source);
    const auto [less, more] = std::minmax({work.shortest_ns.load(), source->counted_ns});
    return kin.exemplars.size() > 1 || (less > 0 && more > (2 * less) + 3000);
  });
}

}  // namespace

// Counters that fail must not cost the program its launch, or the user the trace.
void Counter::attempt(const auto& action) {
  try {
    action();
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    for (const CountedLaunch& launch : in_pass_) {
      if (launch.need != nullptr) launch.need->missing |= launch.taken;
    }
    in_pass_.clear();
    pass_open_ = false;
    session_.reset();
    profiler_->close();
    failures_ = error.fault() == Fault::unavailable ? kMostFailures : failures_ + 1;
    retry_at_ = profiler_->now() + (kRetryNs << (failures_ / 2));
    profiler_->complain(error);
  }
}

Need* Counter::new_need(const Work& work) {
  Quota& quota = *work.kin->quota;
  if (quota.needs >= kMostNeedsOfAShape) return nullptr;
  if (quota.needs++ == 0) ++shapes_;
  return &needs_.emplace_back(Need{profiler_->metrics().wanted(work.nature.traits)});
}

// In a large program, even scalars are too often padding to be worth a count of their own. A matrix
// kernel's are trusted until counting has been over once.
Kin& Counter::kin_of(const Work& work) const {
  Kin& own = *work.kin;
  if (own.quota->first == nullptr) own.quota->first = &own;
  const bool doubtful = own.need == nullptr && shapes_ > kFewShapes &&
                        replay_ <= spool::Replay::briefly &&
                        ((work.nature.traits & gpu::any_mma) == 0 || closings_ > 0);
  return doubtful ? *own.quota->first : own;
}

Need* Counter::need_of(Work& work) {
  if (!work.countable || work.need != nullptr) return work.need;
  Kin& kin = kin_of(work);
  Quota& quota = *kin.quota;
  if (kin.need == nullptr) {
    const bool first = kin.launches <= 1;
    if (first && quota.unrepeated >= kMostUnrepeatedKins && replay_ <= spool::Replay::briefly) {
      if (quota.strangers == nullptr) quota.strangers = new_need(work);
      return quota.strangers;
    }
    if (first) ++quota.unrepeated;
    return kin.need = new_need(work);
  }
  if ((kin.need->missing & ~need_replay_).any() || !stands_out(work, kin)) return kin.need;
  return work.need = new_need(work);
}

// What a session takes along if it has room, since later kernels may well need it.
MetricSet Counter::likely() const {
  return profiler_->metrics().wanted(gpu::mma_bf16) & ~profiler_->metrics().wanted(0);
}

bool Counter::should_replay(const Need& need, const Work& work) {
  if (replay_ == spool::Replay::never || need.replayed ||
      MetricSet(need.missing).reset(MetricList::kLines).none())
    return false;
  if (replay_ == spool::Replay::always) return true;
  if (replay_ == spool::Replay::briefly) {
    const spool::Time now = profiler_->now();
    replay_budget_ns_ =
        std::min(replay_budget_ns_ + ((now - refilled_at_) / kRefillDivisor), kReplayBudgetNs);
    refilled_at_ = now;
    const bool away = has_opened_ && (!session_ || session_->method != Method::replay);
    // A shape that has been seen with other arguments is likely to come again.
    if (work.kin->launches > 1 || &need != work.kin->need || (away && work.kin->quota->needs > 1) ||
        replay_budget_ns_ <= (away ? kReturnToReplayNs : 0)) {
      return false;
    }
  }
  return profiler_->can_replay();
}

// The session to count the work in, if this launch is to be counted.
std::optional<Counter::Session> Counter::session_for(const Need& need, const Work& work) {
  const MetricList& metrics = profiler_->metrics();
  if (should_replay(need, work)) {
    MetricSet set = need.missing | metrics.patched();
    set |= session_ && session_->method == Method::replay ? session_->metrics
                                                          : metrics.fit(set, likely());
    return Session{Method::replay, set.reset(MetricList::kLines).set(MetricList::kDuration)};
  }

  const MetricSet feasible = need.missing & ~need_replay_;
  // An autotuner tries hundreds of kernels, a few times each and one at a time.
  const bool distrusted =
      need.launches < kLaunchesOfProof && passes_on_trust_ >= kMostPassesOnTrust;
  if (feasible.none() || (distrusted && !(pass_open_ && (feasible & of_this_pass()).any())))
    return std::nullopt;
  if (session_ && session_->method != Method::replay && (feasible & session_->metrics).any()) {
    const bool outgrown = session_->method == Method::passes && shapes_ > kFewShapes && !pass_open_;
    return Session{session_->method, session_->metrics, outgrown ? kFullRoom : session_->room};
  }
  // The session stays until the program has come round without needing it. New work cannot wait.
  const bool urgent = session_ && session_->method != Method::passes && need.sources.empty();
  if (session_ && !urgent && fruitless_ <= (shapes_ > kFewShapes ? 4 : 1) * shapes_)
    return std::nullopt;

  const MetricSet lines = MetricSet().set(MetricList::kLines);
  if (feasible == lines || (need.replayed && feasible[MetricList::kLines]))
    return Session{Method::lines, lines};
  MetricSet others;
  for (const Need& other : needs_) {
    if (other.launches > 1) others |= other.missing;
  }
  const MetricSet set = metrics.fit(metrics.fit(feasible, others & ~need_replay_), likely());
  if ((set & feasible).any())
    return Session{Method::passes, set, shapes_ <= kVeryFewShapes ? kSmallRoom : kFullRoom};
  need_replay_ |= feasible & ~lines;
  return std::nullopt;
}

MetricSet Counter::of_this_pass() const {
  if (session_->method != Method::passes) return session_->metrics;
  const MetricSet& patched = profiler_->metrics().patched();
  return session_->metrics & (patched_turn_ ? patched : ~patched);
}

// A launch that another thread has begun would land in the pass.
bool Counter::become_quiet() {
  for (int tries = 0; in_flight_ > 0; ++tries) {
    if (tries == 100) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return profiler_->wait_until_idle();
}

void Counter::start_pass() {
  profiler_->start_pass(patched_turn_);
  pass_open_ = true;
}

void Counter::end_pass() {
  if (!pass_open_) return;
  profiler_->finish_pass(in_pass_);
  pass_open_ = false;
  if (session_->method == Method::replay) {
    replay_budget_ns_ -= profiler_->now() - pass_started_at_;
    // If the work comes again, its traffic is counted with the caches as the program leaves them.
    for (const CountedLaunch& launch : in_pass_) {
      launch.need->replayed = true;
      launch.need->missing |= profiler_->metrics().traffic();
    }
  }
  in_pass_.clear();
  patched_turn_ = session_->method == Method::passes && !patched_turn_;
}

void Counter::end_session() {
  end_pass();
  if (std::exchange(session_, std::nullopt)) profiler_->close();
}

void Counter::reopen(const Session& session) {
  end_session();
  profiler_->open(session.method, session.metrics, session.room);
  session_ = session;
  patched_turn_ = false;
}

bool Counter::ride(Work& work, std::uint32_t correlation) {
  if (!pass_open_ || session_->method != Method::passes || work.nature.communicates ||
      work.reaches_host)
    return false;
  riding_ns_ += kCountedLaunchNs;
  if (patched_turn_) {
    // That costs it its time, so it must have others.
    const Need* need = kin_of(work).need;
    if (shapes_ <= kFewShapes || need == nullptr || need->sources.empty()) return false;
    riding_ns_ +=
        kPatchedSlowdown * std::max(need->sources.front()->counted_ns, work.shortest_ns.load());
  }
  if (riding_ns_ > kMostRidingNs) return false;
  in_pass_.push_back({&work, nullptr, correlation, profiler_->now()});
  return true;
}

// An open session slows every launch by a microsecond, and keeps the counters from other processes.
void Counter::close_if_done() {
  if (!session_ || fruitless_ <= (8 * shapes_ << closings_) + 64) return;
  ++closings_;
  if (become_quiet()) end_session();
}

bool Counter::join(Work& work, std::uint32_t correlation) {
  ++work.kin->launches;
  Need* need = need_of(work);
  if (need != nullptr) ++need->launches;
  const auto wanted =
      need != nullptr && need->missing.any() ? session_for(*need, work) : std::nullopt;
  if (!wanted) {
    ++fruitless_;
    return ride(work, correlation);
  }

  const bool same = session_ == wanted;
  const bool its_turn = same && (need->missing & of_this_pass()).any();
  if (same && !its_turn && shapes_ > kFewShapes && ride(work, correlation)) return true;
  if (!its_turn || !pass_open_) {
    end_pass();
    if (!become_quiet()) return false;
    if (need->launches < kLaunchesOfProof && wanted->method == Method::passes) ++passes_on_trust_;
    const bool first_session = !std::exchange(has_opened_, true);
    pass_started_at_ = profiler_->now();
    if (!same) reopen(*wanted);
    start_pass();
    // Some session had to be opened, so the first is no cost of replaying.
    if (first_session) pass_started_at_ = profiler_->now();
    // Passes come in turn, so the wrong one has to be run empty.
    if ((need->missing & of_this_pass()).none()) {
      end_pass();
      start_pass();
    }
  }
  const MetricSet taken = need->missing & of_this_pass();
  need->missing &= ~taken;
  need->sources.push_back(&work);
  in_pass_.push_back({&work, need, correlation, profiler_->now(), taken});
  fruitless_ = 0;
  riding_ns_ = 0;
  return true;
}

bool Counter::before_launch(Work* work, std::uint32_t correlation) {
  mutex_.lock();
  bool joined = false;
  if (failures_ < kMostFailures && (retry_at_ == 0 || profiler_->now() > retry_at_)) {
    attempt([&] {
      joined = work != nullptr && join(*work, correlation);
      if (joined) return;
      end_pass();
      close_if_done();
    });
  }
  if (joined) return true;
  ++in_flight_;
  mutex_.unlock();
  return false;
}

void Counter::after_launch(bool in_pass) {
  if (!in_pass) {
    --in_flight_;
    return;
  }
  const std::scoped_lock lock(std::adopt_lock, mutex_);
  if (in_pass_.size() == session_->room) {
    attempt([&] { end_pass(); });
  }
}

bool Counter::wants(Work& work) {
  const std::scoped_lock lock(mutex_);
  if (failures_ >= kMostFailures || !work.countable) return false;
  const Need* need = work.need != nullptr ? work.need : kin_of(work).need;
  if (need == nullptr) return work.kin->quota->needs < kMostNeedsOfAShape;
  return (need->missing & ~need_replay_).any() ||
         (work.need == nullptr && stands_out(work, kin_of(work)));
}

void Counter::pause() {
  const std::scoped_lock lock(mutex_);
  attempt([&] { end_pass(); });
}

void Counter::forget_code() {
  const std::scoped_lock lock(mutex_);
  if (!session_) return;
  attempt([&] {
    end_pass();
    // Closing waits for the context. If it cannot, the session is at least never used again.
    become_quiet() ? end_session() : static_cast<void>(session_->metrics.reset());
  });
  // What unloads one kernel goes on to load and unload more.
  passes_on_trust_ = kMostPassesOnTrust;
}

void Counter::tidy(bool release) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock.owns_lock()) return;
  attempt([&] {
    if (pass_open_ && profiler_->now() - in_pass_.back().start > kLongestPassNs) end_pass();
    if (release && session_ && !pass_open_ && become_quiet()) end_session();
  });
}

void Counter::retire() {
  const std::scoped_lock lock(mutex_);
  attempt([&] {
    end_pass();
    if (session_ && become_quiet()) end_session();
  });
  failures_ = kMostFailures;
}

}  // namespace rafter::collector
