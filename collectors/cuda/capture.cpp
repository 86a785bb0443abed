#include "collectors/cuda/capture.h"

#include "collectors/cuda/spool.h"

namespace rafter::collector {

bool Capture::is_armed() const {
  return control_->opened && (control_->trigger == spool::Trigger::none || triggered_);
}

bool Capture::is_on() {
  if (is_over()) return false;
  Phase waiting = Phase::waiting;
  if (phase_ == waiting && is_armed() &&
      (control_->launch_skip == 0 || launches_ > control_->launch_skip) &&
      phase_.compare_exchange_strong(waiting, Phase::on)) {
    began_at_ = now();
    ++control_->begun;
  }
  return phase_ == Phase::on;
}

void Capture::start(spool::Trigger trigger) {
  if (trigger == control_->trigger && control_->opened) triggered_ = true;
}

void Capture::stop(spool::Trigger trigger) {
  if (trigger != control_->trigger) return;
  if (is_on()) end_early();
  triggered_ = false;
}

void Capture::end() {
  if (phase_.exchange(Phase::over) != Phase::on) return;
  ended_at_ = now();
  ++control_->finished;
}

void Capture::end_early() {
  ++control_->ended_early;
  end();
}

void Capture::before_launch() {
  if (is_armed()) ++launches_;
}

void Capture::after_launch() {
  if (control_->launch_count > 0 && launches_ >= control_->launch_skip + control_->launch_count) {
    end_early();
  }
}

void Capture::note_call(std::uint32_t correlation) {
  std::uint32_t known = first_call_;
  while (correlation < known && !first_call_.compare_exchange_weak(known, correlation)) continue;
  known = last_call_;
  while (correlation > known && !last_call_.compare_exchange_weak(known, correlation)) continue;
}

Capture& capture() {
  static auto* const instance = new Capture(out().control());
  return *instance;
}

}  // namespace rafter::collector
