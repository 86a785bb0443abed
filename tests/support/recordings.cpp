#include "tests/support/recordings.h"

#include "core/analysis/advice.h"
#include "core/formats/rafter_report/report_json.h"
#include "core/formats/recording/recording.h"

namespace rafter::test {

std::filesystem::path recording(const std::string& name) {
  return std::filesystem::path(RAFTER_RECORDINGS) / name;
}

Report recorded_report(const std::string& name, const std::string& filter) {
  Recording read = read_recording(recording(name), KernelFilter(filter));
  Report report{.state = read.whole ? RunState::complete : RunState::partial,
                .roofs = load_report(recording("roofs.rafter.json")).roofs,
                .entries = std::move(read.entries),
                .findings = std::move(read.findings),
                .program = Program{{name}, "/", 1e9, 0},
                .timeline = SharedTimeline(std::move(read.timeline))};
  for (Entry& entry : report.entries) entry.device = report.roofs[0].device;
  analyse_program(report);
  return report;
}

std::vector<std::string> replaying(const std::string& name) {
  return {"sh", "-c", R"(echo replaying; cp "$0"/* "$RAFTER_RECORDING")", recording(name)};
}

}  // namespace rafter::test
