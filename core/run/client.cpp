#include "core/run/client.h"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>

#include <array>
#include <csignal>
#include <optional>

#include "core/analysis/roofline.h"
#include "core/history/history.h"
#include "core/measure/clock.h"
#include "core/run/channel.h"
#include "core/run/process.h"
#include "core/targets/parameters.h"
#include "core/targets/request.h"

namespace rafter {
namespace {

// How long a worker gets to end its children and leave. If it is killed, they die with it.
constexpr double kGraceNs = 800e6;

volatile std::sig_atomic_t caught_signal = SIGINT;

pid_t spawn_worker(const Channel& end) {
  std::string path = executable_folder() / "rafter-worker";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, end.input_fd(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, end.output_fd(), STDOUT_FILENO);
  // In a session of its own, Ctrl-C reaches only the client, which then stops it in good order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t pid = 0;
  const std::array<char*, 2> argv{path.data(), nullptr};
  const int error = posix_spawn(&pid, path.c_str(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error(Fault::failed, fmt::format("cannot start {}: {}", path, std::strerror(error)),
                "Build or install Rafter again.");
  }
  return pid;
}

// Sends a new worker one request, and passes on its answers. False if it was stopped first.
bool ask_worker(const Message& request, const std::function<void(Message)>& answer,
                const Stop& stop) {
  auto [channel, far_end] = Channel::pair();
  Process worker(spawn_worker(Channel(std::move(far_end))));
  channel.send(request);

  bool done = false;
  std::optional<Failure> failure;
  double deadline_ns = kNoDeadline;
  while (true) {
    const bool leaving = deadline_ns != kNoDeadline;
    const auto wait = channel.wait(deadline_ns, leaving ? -1 : stop.fd());
    if (wait == Channel::Wait::closed || wait == Channel::Wait::timed_out) break;
    if (wait == Channel::Wait::message) {
      Message message = channel.take();
      done = std::holds_alternative<Done>(message);
      if (auto* refusal = std::get_if<Failure>(&message)) failure = std::move(*refusal);
      if (!done && !failure) {
        answer(std::move(message));
        continue;
      }
    }
    channel.close_output();
    if (!leaving) deadline_ns = now_ns() + kGraceNs;
  }
  if (failure) throw failure->error();
  if (deadline_ns == kNoDeadline) throw Error(Fault::failed, "rafter-worker " + worker.end());
  return done;
}

// Builds a run's report, and keeps the history in step with it.
class Recorder {
 public:
  Recorder(Report report, const RunListener& listener, const Stop& stop)
      : report_(std::move(report)), listener_(&listener), stop_(&stop) {
    store();
    listener.started(report_);
  }

  void add(const RunEvent& event) {
    apply(event, report_);
    listener_->event(event);
    // Roofs arrive by the dozen, and each commit would disturb a probe.
    const bool due = std::holds_alternative<Roof>(event) ? now_ns() - stored_ns_ > 1e9
                                                         : !std::holds_alternative<Progress>(event);
    // After one failure, the history gets its next chance at the end.
    if (history_ && due) store();
  }

  Report finish(RunState state) {
    report_.state = state;
    store();
    if (!history_) add(trouble_);
    return std::move(report_);
  }

 private:
  // A history that cannot be written must not cost the user the result.
  void store() {
    try {
      if (!history_) history_.emplace([this] { return stop_->requested(); });
      history_->store(report_);
      stored_ns_ = now_ns();
    } catch (const Error& error) {
      history_.reset();
      trouble_ = {
          Severity::warning,
          fmt::format("this run is not stored{}: {}", report_.run ? " whole" : "", error.what()),
          error.remedy()};
    }
  }

  Report report_;
  const RunListener* listener_;
  const Stop* stop_;
  std::optional<History> history_;
  double stored_ns_ = 0;
  Finding trouble_;
};

}  // namespace

Stop::Stop() : event_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event")) {}

void Stop::request() const { eventfd_write(fd(), 1); }

bool Stop::requested() const {
  pollfd event{fd(), POLLIN, 0};
  return poll(&event, 1, 0) > 0;
}

const Stop& stop_on_signals() {
  static const Stop stop;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, SIGHUP stays ignored.
    const auto before = std::signal(number, [](int which) {
      caught_signal = which;
      stop.request();
    });
    if (number == SIGHUP && before == SIG_IGN) std::signal(number, SIG_IGN);
  }
  return stop;
}

void die_by_signal() {
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
  std::_Exit(128 + caught_signal);
}

Machine survey_machine(const Stop& stop) {
  Machine machine;
  ask_worker(
      Survey{},
      [&](Message message) {
        if (auto* backend = std::get_if<BackendStatus>(&message))
          machine.backends.push_back(*backend);
        if (auto* finding = std::get_if<Finding>(&message)) machine.findings.push_back(*finding);
      },
      stop);
  return machine;
}

void apply(const RunEvent& event, Report& report) {
  if (const auto* roof = std::get_if<Roof>(&event)) {
    put_roof(report.roofs, *roof);
    for (Entry& entry : report.entries) {
      if (same_resources(entry, *roof)) set_roof_fraction(entry, report.roofs);
    }
  }
  if (const auto* entry = std::get_if<Entry>(&event)) report.entries.push_back(*entry);
  if (const auto* finding = std::get_if<Finding>(&event)) report.findings.push_back(*finding);
}

Report run_target(const Target& target, const RunListener& listener, const Stop& stop) {
  const Request request = resolve(target);
  Report blank{.state = RunState::running,
               .started_at = timestamp_now(),
               .command = command_line(target),
               .note = request.note,
               .reference = request.reference,
               .rafter_version = RAFTER_VERSION};
  std::optional<Recorder> recorder;
  const auto record = [&]<class Body>(const Body& body) {
    if constexpr (std::is_same_v<Body, Accepted>) {
      recorder.emplace(blank, listener, stop);
    } else if constexpr (std::is_constructible_v<RunEvent, Body>) {
      if (recorder) recorder->add(body);
    }
  };

  bool complete = false;
  try {
    complete =
        ask_worker(target, [&](const Message& message) { std::visit(record, message); }, stop);
  } catch (const Error& error) {
    if (!recorder) throw;
    recorder->add(finding_of(error));
  }
  if (recorder) return recorder->finish(complete ? RunState::complete : RunState::partial);
  blank.state = RunState::partial;
  return blank;
}

}  // namespace rafter
