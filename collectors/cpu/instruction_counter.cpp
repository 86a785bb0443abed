#include "collectors/cpu/instruction_counter.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <cmath>
#include <cstdint>

namespace rafter::sampling {

InstructionCounter::InstructionCounter(pid_t thread) {
  perf_event_attr event{
      .type = PERF_TYPE_HARDWARE, .size = sizeof event, .config = PERF_COUNT_HW_INSTRUCTIONS};
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.exclude_kernel = event.exclude_hv = 1;
  event_ = Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::optional<double> InstructionCounter::count() const {
  struct {
    std::uint64_t count, enabled_ns, running_ns;
  } reading{};
  if (read(event_.get(), &reading, sizeof reading) <= 0 || reading.running_ns != reading.enabled_ns)
    return std::nullopt;
  return static_cast<double>(reading.count);
}

bool InstructionCounter::works() {
#ifdef __x86_64__
  constexpr double kRounds = 500'000;
  const InstructionCounter counter(0);
  if (!counter.count()) return false;
  auto left = static_cast<std::uint64_t>(kRounds);
  asm volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc", "memory");
  return std::abs((counter.count().value_or(0) / (2 * kRounds)) - 1) < 0.01;
#else
  return false;
#endif
}

}  // namespace rafter::sampling
