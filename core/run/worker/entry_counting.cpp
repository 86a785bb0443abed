#include "core/run/worker/entry_counting.h"

#include <algorithm>

#include "core/analysis/counters.h"
#include "core/run/worker/child.h"
#include "core/run/worker/plugin_library.h"
#include "core/run/worker/recording_folder.h"

namespace rafter {

std::vector<Finding> count_entry(EntryJob job, const Request& request,
                                 const std::filesystem::path& plugin, int client_fd, Entry& entry) {
  if (!find_collector()) throw missing_collector();
  RecordingFolder folder(request.counting, {});
  folder.control().opened = true;
  Child child(plugin, client_fd, folder.variables());
  job.only_call = true;
  child.ask<Entry>(job, request.timeout_ns);
  const Recording recording = folder.close();
  if (recording.entries.empty() || recording.entries[0].metrics.empty()) {
    const Finding cause = recording.findings.empty() ? Finding{.message = "no kernel was seen"}
                                                     : recording.findings[0];
    throw Error(Fault::unavailable, cause.message, cause.remedy.value_or(""));
  }

  const Entry& longest = recording.entries[0];
  entry.launch = longest.launch;
  entry.metrics = longest.metrics;
  entry.hot_lines = longest.hot_lines;
  if (job.call && !entry.flops && longest.flops) {
    entry.flops = longest.flops;
    entry.flops_by_type = longest.flops_by_type;
    entry.dtype = longest.dtype;
    entry.work_origin = longest.work_origin;
    if (entry.bytes.core > 0.0) entry.intensity = *entry.flops / entry.bytes.core.value();
  }
  // Only the first call is cold, and its replay leaves the caches in no known state.
  if (entry.cache == Cache::cold || !std::ranges::all_of(recording.entries, [](const Entry& own) {
        return own.bytes.dram.has_value();
      })) {
    return recording.findings;
  }
  const auto calls = static_cast<double>(1 + EntryJob::kFurtherCalls);
  for (const auto level : {&Traffic::l1, &Traffic::l2, &Traffic::dram}) {
    entry.bytes.*level = 0;
    for (const Entry& own : recording.entries) {
      *(entry.bytes.*level) +=
          (own.bytes.*level).value_or(0) * static_cast<double>(own.launches.value()) / calls;
    }
  }
  set_dram_intensity(entry);
  return recording.findings;
}

}  // namespace rafter
