#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <cmath>

#include "collectors/cuda/sessions.h"
#include "collectors/cuda/spool.h"
#include "core/model/gpu_counters.h"

namespace rafter::collector {
namespace {

struct RangeInterface {
  const plugin::Library& library = cupti_library();
  RAFTER_IMPORT(cuptiProfilerInitialize);
  RAFTER_IMPORT(cuptiDeviceGetChipName);
  RAFTER_IMPORT(cuptiRangeProfilerEnable);
  RAFTER_IMPORT(cuptiRangeProfilerDisable);
  RAFTER_IMPORT(cuptiRangeProfilerGetCounterDataSize);
  RAFTER_IMPORT(cuptiRangeProfilerCounterDataImageInitialize);
  RAFTER_IMPORT(cuptiRangeProfilerSetConfig);
  RAFTER_IMPORT(cuptiRangeProfilerStart);
  RAFTER_IMPORT(cuptiRangeProfilerStop);
  RAFTER_IMPORT(cuptiRangeProfilerDecodeData);
  RAFTER_IMPORT(cuptiRangeProfilerGetCounterDataInfo);
};

const RangeInterface& range_api() {
  static const auto* functions = new RangeInterface;
  return *functions;
}

constexpr std::string_view kStarting = "start the counters";
constexpr std::string_view kReading = "read the counters";

// CUPTI fixes the metrics and the order of the passes at the first start, whatever it is told
// later. Each kernel in a pass becomes a range, with values for that pass's metrics only.
class RangeSession final : public Session {
 public:
  RangeSession(CUcontext context, const MetricList& list, const MetricSet& metrics, bool replay,
               std::uint32_t ranges)
      : list_(&list), replay_(replay), config_(list.chip().configure(list.names(metrics))) {
    auto enable = RAFTER_PARAMS(CUpti_RangeProfiler_Enable_Params, context);
    check(range_api().cuptiRangeProfilerEnable(&enable), kStarting);
    profiler_.reset(enable.pRangeProfilerObject, [](CUpti_RangeProfiler_Object* object) {
      auto disable = RAFTER_PARAMS(CUpti_RangeProfiler_Disable_Params, object);
      range_api().cuptiRangeProfilerDisable(&disable);
    });

    auto names = list.names(metrics);
    auto size = RAFTER_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, profiler_.get(),
                              names.data(), names.size(), ranges, ranges);
    check(range_api().cuptiRangeProfilerGetCounterDataSize(&size), kStarting);
    data_.resize(size.counterDataSize);
    clear();
    auto set = RAFTER_PARAMS(CUpti_RangeProfiler_SetConfig_Params, profiler_.get(), config_.size(),
                             config_.data(), data_.size(), data_.data(), CUPTI_AutoRange,
                             replay ? CUPTI_KernelReplay : CUPTI_UserReplay, ranges, 1, 1, 0, 1);
    check(range_api().cuptiRangeProfilerSetConfig(&set), kStarting);
  }

  void start_pass() override {
    auto start = RAFTER_PARAMS(CUpti_RangeProfiler_Start_Params, profiler_.get());
    check(range_api().cuptiRangeProfilerStart(&start), kStarting);
  }

  void finish_pass(std::span<const CountedLaunch> launches) override {
    auto stop = RAFTER_PARAMS(CUpti_RangeProfiler_Stop_Params, profiler_.get());
    check(range_api().cuptiRangeProfilerStop(&stop), kReading);
    auto decode = RAFTER_PARAMS(CUpti_RangeProfiler_DecodeData_Params, profiler_.get());
    check(range_api().cuptiRangeProfilerDecodeData(&decode), kReading);
    auto info =
        RAFTER_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, data_.data(), data_.size());
    check(range_api().cuptiRangeProfilerGetCounterDataInfo(&info), kReading);
    if (info.numTotalRanges != launches.size()) {
      throw Error(Fault::failed, fmt::format("the counters saw {} kernels where {} were launched",
                                             info.numTotalRanges, launches.size()));
    }
    for (std::size_t range = 0; range < launches.size(); ++range) record(launches[range], range);
    if (!launches.empty()) clear();
  }

 private:
  void clear() {
    auto request = RAFTER_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                                 profiler_.get(), data_.size(), data_.data());
    check(range_api().cuptiRangeProfilerCounterDataImageInitialize(&request), kStarting);
  }

  void record(const CountedLaunch& launch, std::size_t range) const {
    const MetricSet set = MetricSet(launch.taken).set(MetricList::kDuration);
    const auto values = list_->chip().evaluate(data_, range, list_->names(set));
    const Id work = launch.work->id;
    if (!std::isnan(values[0])) launch.work->counted_ns = std::llround(values[0]);
    // Patched code that goes wrong gives zeros, and no error.
    if ((launch.taken & list_->patched()).any() &&
        !(list_->chip().evaluate(data_, range, {gpu::kInstructions.data()})[0] > 0)) {
      throw Error(Fault::failed, "a patched kernel counted no instructions");
    }
    out().add(spool::CountedRun{launch.start, std::isnan(values[0]) ? 0 : std::llround(values[0]),
                                work, launch.correlation});
    auto value = values.begin();
    for (std::size_t i = 0; i < set.size(); ++i) {
      if (!set[i]) continue;
      if (launch.taken[i] && std::isfinite(*value) && *value >= 0) {
        out().add(spool::Reading{*value, work, out().intern((*list_)[i].name),
                                 out().intern((*list_)[i].unit), replay_ ? 1U : 0U});
      }
      ++value;
    }
    const std::size_t needed = (list_->wanted(launch.work->nature.traits) & list_->flops()).count();
    if (launch.taken.any())
      out().add(spool::FlopCounters{work, static_cast<std::uint32_t>(needed)});
  }

  const MetricList* list_;
  bool replay_;
  std::vector<std::uint8_t> config_, data_;
  std::shared_ptr<CUpti_RangeProfiler_Object> profiler_;
};

}  // namespace

std::string chip_of(CUdevice device) {
  auto start = RAFTER_PARAMS(CUpti_Profiler_Initialize_Params);
  check(range_api().cuptiProfilerInitialize(&start), kStarting);
  auto chip = RAFTER_PARAMS(CUpti_Device_GetChipName_Params, static_cast<std::size_t>(device));
  check(range_api().cuptiDeviceGetChipName(&chip), kStarting);
  return chip.pChipName;
}

std::unique_ptr<Session> open_range_session(CUcontext context, const MetricList& list,
                                            const MetricSet& metrics, bool replay,
                                            std::uint32_t room) {
  return std::make_unique<RangeSession>(context, list, metrics, replay, room);
}

}  // namespace rafter::collector
