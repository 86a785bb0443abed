#pragma once

#include <gmock/gmock.h>

#include "core/formats/rafter_report/report_json.h"
#include "core/history/history.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

namespace rafter::test {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct Cli : testing::Test {
  void TearDown() override { EXPECT_THAT(workers_alive(), IsEmpty()); }

  static Report report_of(const std::string& arguments, int exit_code = 0,
                          const std::vector<std::string>& more = {}) {
    const Outcome outcome = rafter(arguments + " --json", more);
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    return report_from_json(outcome.out);
  }

  static std::string triad_on(const std::string& backends) {
    return "profile compare --kernel triad --size 200K --backends " + backends;
  }

  Scratch home;
};

}  // namespace rafter::test
