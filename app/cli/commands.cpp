#include "app/cli/commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "app/cli/report_text.h"
#include "app/cli/terminal.h"
#include "core/analysis/comparison.h"
#include "core/formats/files.h"
#include "core/formats/rafter_report/machine_json.h"
#include "core/formats/rafter_report/report_json.h"
#include "core/run/client.h"
#include "core/run/process.h"
#include "core/tables/report_tables.h"
#include "core/targets/request.h"

namespace rafter::cli {
namespace {

void require_output(const Output& output) {
  if (!output.file) return;
  if (output.file == "-")
    throw Error(Fault::usage, "--output takes a file", "Use --json to print the report.");
  const auto extension = std::filesystem::path(*output.file).extension();
  if (!extension.empty() && extension != ".json") {
    throw Error(Fault::usage, fmt::format("cannot write a {} file", extension.string()),
                "A saved report is JSON: name it NAME.rafter.json.");
  }
  require_writable(*output.file);
}

void present(const Report& report, const Output& output, bool all_roofs) {
  print(output.json ? report_to_json(report) : report_text(report, all_roofs));
  for (const Finding& finding : report.findings) complain(finding);
}

ExitCode exit_code(const Report& report, bool backends_named) {
  const auto any = [&](Status status) {
    return std::ranges::count(report.entries, status, &Entry::status) > 0;
  };
  if (any(Status::wrong)) return exit_check_failed;
  const bool missing = any(Status::unavailable) && (backends_named || !any(Status::ok));
  const bool broken = std::ranges::count(report.findings, Severity::error, &Finding::severity) > 0;
  const bool nothing = report.entries.empty() && report.roofs.empty();
  return missing || broken || nothing || any(Status::failed) ? exit_could_not_run : exit_done;
}

}  // namespace

ExitCode doctor(const Output& output) {
  const Stop& stop = stop_on_signals();
  Machine machine = survey_machine(stop);
  if (stop.requested()) die_by_signal();
  std::string storage;
  try {
    History().require_writable();
    storage = fmt::format("{} {:9} {}\n", styled("✓", Tone::good), "history",
                          printable(History::default_path().string()));
  } catch (const Error& error) {
    machine.findings.push_back(finding_of(error));
  }
  print(output.json ? machine_to_json(machine) : machine_text(machine) + storage);
  for (const Finding& finding : machine.findings) complain(finding);
  return std::ranges::any_of(machine.backends, &BackendStatus::available) ? exit_done
                                                                          : exit_could_not_run;
}

ExitCode measure(const Target& target, const Output& output) {
  const Request request = resolve(target);
  require_output(output);
  const Stop& stop = stop_on_signals();
  const Report report = [&] {
    ProgressBar bar;
    bar.show(0, "starting");
    const auto show_progress = [&](const RunEvent& event) {
      if (const auto* progress = std::get_if<Progress>(&event))
        bar.show(progress->fraction, progress->step, progress->waiting);
    };
    return run_target(target, {.event = show_progress}, stop);
  }();

  present(report, output, target.kind == TargetKind::roofline);
  try {
    if (output.file) save_report(report, *output.file);
  } catch (const Error& error) {
    complain(finding_of(error));
    return exit_could_not_run;
  }
  if (report.state == RunState::partial && stop.requested()) die_by_signal();
  return exit_code(report, !request.backends.empty());
}

ExitCode history(std::int64_t limit, const Output& output) {
  const auto runs = History().list(limit);
  if (output.json) {
    print(history_to_json(runs));
  } else {
    print(runs.empty() ? "No runs yet. Try `rafter roofline`.\n" : render(history_table(runs)));
  }
  return exit_done;
}

ExitCode show(const std::string& run_or_file, const Output& output) {
  require_output(output);
  Report report = open_run_or_file(run_or_file);
  if (output.reference) choose_reference(report, *output.reference);
  if (output.file) save_report(report, *output.file);
  present(report, output, true);
  return exit_done;
}

void open_window(const std::vector<std::string>& files) {
  if (std::ranges::none_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                           [](const char* name) { return std::getenv(name) != nullptr; })) {
    throw Error(Fault::unavailable, "there is no display",
                "`rafter roofline` and `rafter show` need none.");
  }
  std::vector<std::string> words{executable_folder() / "rafter-ui", "--"};
  words.insert(words.end(), files.begin(), files.end());
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  execv(argv[0], argv.data());
  throw Error(Fault::unavailable,
              fmt::format("cannot start {}: {}", words[0], std::strerror(errno)),
              "Build Rafter with Qt to get the window.");
}

}  // namespace rafter::cli
