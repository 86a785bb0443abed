#pragma once

// What a client, the worker's supervisor and its children say to each other.

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/measure/entry_measurement.h"
#include "core/measure/roof_measurement.h"
#include "core/model/backend_status.h"
#include "core/model/error.h"
#include "core/model/report.h"
#include "core/model/target.h"

namespace rafter {

// Client to supervisor: a Target, or this, which is answered with each BackendStatus.
struct Survey {};

// Supervisor to child: an EntryJob, a RoofJob, a SessionConfig to describe, or one of these.
struct ListBackends {};
struct ListDevices {
  std::string backend;
};

struct BackendNames {
  std::vector<std::string> names;
};
// The target is valid, and the run begins.
struct Accepted {};
struct Progress {
  double fraction = 0;
  std::string step;
  bool waiting = false;  // For something outside this run, which could take any time.
};

// Every request ends with one of these two.
struct Done {};
struct Failure {
  Fault fault = Fault::failed;
  std::string message, remedy;

  static Failure of(const std::exception& exception) {
    const Error error = as_error(exception);
    return {error.fault(), error.what(), error.remedy()};
  }
  [[nodiscard]] Error error() const { return {fault, message, remedy}; }
};

// A message travels under its position here, so any change needs a new kProtocolVersion.
using Message = std::variant<Survey, Target, ListBackends, ListDevices, SessionConfig, EntryJob,
                             RoofJob, BackendNames, BackendStatus, Description, Accepted, Progress,
                             Roof, Entry, Finding, Done, Failure>;
inline constexpr std::uint32_t kProtocolVersion = 1;

std::string encode_message(const Message& message);
Message decode_message(std::string_view text);

}  // namespace rafter
