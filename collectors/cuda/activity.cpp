#include "collectors/cuda/activity.h"

#include <algorithm>
#include <cstdlib>

#include "collectors/cuda/capture.h"
#include "collectors/cuda/registry.h"
#include "core/model/timeline.h"

namespace rafter::collector {
namespace {

// CUPTI hands a buffer over only when all the work in it has finished, so a crash costs less with
// small ones. This holds about 5,000 kernels.
constexpr std::size_t kBufferBytes = 1 << 20;

constexpr std::array kTraced{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                             CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
                             CUPTI_ACTIVITY_KIND_MEMORY2};

std::atomic<std::uint32_t> last_launched = 0, last_traced = 0;

// The latest launches, by correlation.
struct Expected {
  std::atomic<std::uint32_t> correlation;
  std::atomic<Work*> work;
};
std::array<Expected, 1 << 16> expected;

// Turns CUPTI's records into the spool's. It reads the oldest layouts that have what it needs,
// which later ones begin with.
class Translator {
 public:
  void translate(std::uint8_t* buffer, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    CUpti_Activity* record = nullptr;
    while (cupti().cuptiActivityGetNextRecord(buffer, bytes, &record) == CUPTI_SUCCESS)
      add(*record);
    out().add_all(runs_);
    runs_.clear();
  }

 private:
  template <class Record>
  static const Record& as(const CUpti_Activity& record) {
    return reinterpret_cast<const Record&>(record);
  }

  void add(const CUpti_Activity& record) {
    if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      add_kernel(as<CUpti_ActivityKernel9>(record));
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      add_copy(as<CUpti_ActivityMemcpy5>(record));
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
      add_run(as<CUpti_ActivityMemcpyPtoP4>(record), "Copy to a peer", EventKind::transfer);
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      add_run(as<CUpti_ActivityMemset4>(record), "Memset", EventKind::local_copy);
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
      add_allocation(as<CUpti_ActivityMemory3>(record));
    } else if (record.kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) {
      add_unified(as<CUpti_ActivityUnifiedMemoryCounter2>(record));
    }
  }

  Id shape_of(const CUpti_ActivityKernel9& kernel) {
    const auto three = [](std::uint32_t x, std::uint32_t y, std::uint32_t z) {
      return std::array{x, y, z};
    };
    spool::Shape shape{0,
                       0,
                       kernel.deviceId,
                       three(kernel.gridX, kernel.gridY, kernel.gridZ),
                       three(kernel.blockX, kernel.blockY, kernel.blockZ),
                       static_cast<std::uint32_t>(kernel.dynamicSharedMemory)};
    const std::hash<std::string_view> hash;
    Id& id =
        shapes_[{hash(kernel.name), hash({reinterpret_cast<const char*>(&shape), sizeof shape})}];
    if (id != 0) return id;
    shape.name = out().intern(kernel.name);
    id = registry().enter(shape);
    out().add(spool::Footprint{id, kernel.registersPerThread,
                               static_cast<std::uint32_t>(kernel.staticSharedMemory),
                               registry().traits_of(kernel.name)});
    return id;
  }

  void add_kernel(const CUpti_ActivityKernel9& kernel) {
    last_traced = std::max(last_traced.load(), kernel.correlationId);
    // CUPTI puts a kernel of its own after each that it counts.
    if (!capture().includes(kernel.correlationId, kernel.start) || kernel.name == nullptr ||
        std::string_view(kernel.name) == "WaitNs")
      return;
    if (const Expected& slot = expected[kernel.correlationId % expected.size()];
        slot.correlation == kernel.correlationId && kernel.end > kernel.start) {
      slot.work.load()->note_time(static_cast<Time>(kernel.end - kernel.start));
    }
    // The upper half of a node's id is its graph's.
    const auto node = static_cast<std::uint32_t>(kernel.graphNodeId + (kernel.graphId << 16));
    runs_.push_back({static_cast<Time>(kernel.start), static_cast<Time>(kernel.end),
                     kernel.correlationId, kernel.streamId, shape_of(kernel),
                     kernel.graphNodeId == 0 ? 0 : node | 1U << 31});
    add_baselines(static_cast<Time>(kernel.start));
  }

  void add_run(const auto& run, const std::string& name, EventKind kind) {
    if (!capture().includes(run.correlationId, run.start)) return;
    out().add(spool::MemoryRun{static_cast<Time>(run.start), static_cast<Time>(run.end), run.bytes,
                               run.correlationId, run.streamId, run.deviceId, out().intern(name),
                               static_cast<std::uint64_t>(kind)});
  }

  void add_copy(const CUpti_ActivityMemcpy5& copy) {
    const auto side = [](unsigned kind) {
      if (kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) return "pageable host";
      if (kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED) return "pinned host";
      return is_managed(kind) ? "managed" : "device";
    };
    const bool local = copy.copyKind >= CUPTI_ACTIVITY_MEMCPY_KIND_ATOA &&
                       copy.copyKind <= CUPTI_ACTIVITY_MEMCPY_KIND_DTOD;
    add_run(copy, fmt::format("Copy {} to {}", side(copy.srcKind), side(copy.dstKind)),
            local ? EventKind::local_copy : EventKind::transfer);
  }

  static bool is_managed(unsigned kind) {
    return kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED ||
           kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC;
  }

  // What is allocated before the capture becomes its starting level.
  void add_allocation(const CUpti_ActivityMemory3& change) {
    if (change.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
        change.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_ARRAY) {
      return;
    }
    const bool release = change.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    const std::int64_t bytes = static_cast<std::int64_t>(change.bytes) * (release ? -1 : 1);
    if (capture().includes(change.correlationId, change.timestamp)) {
      add_baselines(static_cast<Time>(change.timestamp));
      out().add(spool::Allocation{static_cast<Time>(change.timestamp), bytes, change.deviceId});
    } else if (!capture().is_over()) {
      baselines_[change.deviceId] += bytes;
    }
  }

  void add_baselines(Time time) {
    if (baselines_.empty() || time == 0) return;
    for (const auto& [device, bytes] : std::exchange(baselines_, {})) {
      out().add(spool::Allocation{time, bytes, device});
    }
  }

  static void add_unified(const CUpti_ActivityUnifiedMemoryCounter2& record) {
    const auto add = [&](const char* name, EventKind kind, std::uint32_t device, bool timed) {
      const auto start = static_cast<Time>(record.start);
      if (!capture().includes_time(start)) return;
      out().add(spool::MemoryRun{start, timed ? static_cast<Time>(record.end) : start,
                                 timed ? record.value : 1, 0, 0, device, out().intern(name),
                                 static_cast<std::uint64_t>(kind)});
    };
    const auto kind = record.counterKind;
    if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD) {
      add("Migration to the device", EventKind::transfer, record.dstId, true);
    } else if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH) {
      add("Migration to the host", EventKind::transfer, record.srcId, true);
    } else if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT) {
      add("GPU page faults", EventKind::fault, record.srcId, true);
    } else if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT) {
      add("CPU page faults", EventKind::fault, spool::kNoDevice, false);
    }
  }

  std::mutex mutex_;
  std::map<std::pair<std::size_t, std::size_t>, Id> shapes_;  // By the hashes of name and geometry.
  std::vector<spool::KernelRun> runs_;
  std::map<std::uint32_t, std::int64_t> baselines_;
};

// Buffers are used again, since a new one's page faults would fall on the program's launches.
class BufferPool {
 public:
  std::uint8_t* take() {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) return static_cast<std::uint8_t*>(std::calloc(1, kBufferBytes));
    std::uint8_t* buffer = spare_.back();
    spare_.pop_back();
    return buffer;
  }

  // CUPTI is told that the buffers that it gets hold zeros.
  void put_back(std::uint8_t* buffer, std::size_t used_bytes) {
    std::memset(buffer, 0, used_bytes);
    const std::scoped_lock lock(mutex_);
    spare_.push_back(buffer);
  }

 private:
  std::mutex mutex_;
  std::vector<std::uint8_t*> spare_;
};

BufferPool& buffer_pool() {
  static auto* const instance = new BufferPool;
  return *instance;
}

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = buffer_pool().take();
  *bytes = *buffer == nullptr ? 0 : kBufferBytes;
  *most_records = 0;
}

void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                 std::size_t /*capacity*/, std::size_t bytes) {
  static auto* const translator = new Translator;
  guarded([&] { translator->translate(buffer, bytes); });
  buffer_pool().put_back(buffer, bytes);
  std::size_t dropped = 0;
  cupti().cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  if (dropped > 0) out().add(spool::Dropped{dropped});
}

}  // namespace

void start_activity() {
  const Cupti& api = cupti();
  check(
      api.cuptiActivityRegisterTimestampCallback([] { return static_cast<std::uint64_t>(now()); }),
      "set CUPTI's clock");
  std::uint8_t zeroed = 1;
  std::size_t size = sizeof zeroed;
  api.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
  check(api.cuptiActivityRegisterCallbacks(give_buffer, take_buffer), "start the trace");
  for (const CUpti_ActivityKind kind : kTraced)
    check(api.cuptiActivityEnable(kind), "start the trace");
}

void trace_unified_memory() {
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT}) {
    counters.push_back(
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  constexpr std::string_view kAction = "trace unified memory";
  check(cupti().cuptiActivityConfigureUnifiedMemoryCounter(
            counters.data(), static_cast<std::uint32_t>(counters.size())),
        kAction);
  check(cupti().cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER), kAction);
}

void trace_kernels(CUcontext context, bool on) {
  (on ? cupti().cuptiActivityEnableContext : cupti().cuptiActivityDisableContext)(
      context, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void expect_kernel(std::uint32_t correlation, Work& work) {
  Expected& slot = expected[correlation % expected.size()];
  slot.work.store(&work, std::memory_order_relaxed);
  slot.correlation.store(correlation, std::memory_order_release);
  last_launched.store(correlation, std::memory_order_relaxed);
}

bool captured_work_is_traced() { return last_traced >= last_launched; }

void stop_activity() {
  for (const CUpti_ActivityKind kind : kTraced) cupti().cuptiActivityDisable(kind);
  cupti().cuptiActivityDisable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void flush_activity(bool all) {
  cupti().cuptiActivityFlushAll(all ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  out().flush();
}

}  // namespace rafter::collector
