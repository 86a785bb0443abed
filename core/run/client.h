#pragma once

// Measuring, as the command line and the window do it: through a worker, into the history.
// The process must ignore SIGPIPE.

#include <functional>
#include <variant>

#include "core/model/backend_status.h"
#include "core/model/report.h"
#include "core/model/target.h"
#include "core/run/descriptor.h"
#include "core/run/messages.h"

namespace rafter {

// Stops one run or survey, from another thread or a signal handler.
class Stop {
 public:
  Stop();
  void request() const;
  [[nodiscard]] bool requested() const;
  [[nodiscard]] int fd() const { return event_.get(); }

 private:
  Descriptor event_;
};

// From this call on, Ctrl-C and its kin request the Stop that it returns.
const Stop& stop_on_signals();

// Ends the process by the signal that stopped it. Only then does a shell leave its loop or script.
[[noreturn]] void die_by_signal();

// Asks every backend what it can do here.
Machine survey_machine(const Stop& stop);

using RunEvent = std::variant<Progress, Roof, Entry, Finding>;

// Adds an event's result, if it has one, to a report.
void apply(const RunEvent& event, Report& report);

struct RunListener {
  std::function<void(const Report&)> started = [](const Report&) {};
  std::function<void(const RunEvent&)> event = [](const RunEvent&) {};
};

// Measures a target and stores the run. A target that is refused throws, and nothing is stored.
// Once the run has started, trouble is in the report, which keeps what was measured.
Report run_target(const Target& target, const RunListener& listener, const Stop& stop);

}  // namespace rafter
