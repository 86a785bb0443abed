#include "core/formats/rafter_report/machine_json.h"

#include "core/formats/rafter_report/report_fields.h"

namespace rafter {

void fields(auto& field, Is<RunSummary> auto& run) {
  field("run", run.run);
  field("uuid", run.uuid);
  field("state", run.state);
  field("started_at", run.started_at);
  field("command", run.command);
  field("note", run.note);
  field("roofs", run.roofs);
  field("entries", run.entries);
}

namespace {

std::string document(const char* format, const Json& body) {
  Json json{{"format", format}, {"version", 1}};
  json.update(body);
  return dump(json, 1) + "\n";
}

}  // namespace

std::string machine_to_json(const Machine& machine) {
  Json backends = to_json_value(machine.backends);
  for (Json& backend : backends) backend["available"] = !backend["devices"].empty();
  return document("rafter-doctor",
                  {{"backends", backends}, {"findings", to_json_value(machine.findings)}});
}

std::string history_to_json(const std::vector<RunSummary>& runs) {
  return document("rafter-history", {{"runs", to_json_value(runs)}});
}

std::string error_to_json(const Error& error) {
  return document("rafter-error", {{"fault", name_of(error.fault())},
                                   {"message", error.what()},
                                   {"remedy", to_json_value(error.remedy_if_any())}});
}

}  // namespace rafter
