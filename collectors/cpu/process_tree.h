#pragma once

// A program's threads and those of its descendants, as /proc tells them.

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/run/descriptor.h"

namespace rafter::sampling {

struct ThreadId {
  pid_t process = 0, thread = 0;

  // The path of one of its files in /proc.
  [[nodiscard]] std::string file(const std::string& name) const;
  auto operator<=>(const ThreadId&) const = default;
};

struct ThreadState {
  bool running = false;    // Or ready to.
  bool sanitized = false;  // It has reserved the terabytes that AddressSanitizer does.
                           // A bit for each of the first 31 signals, by its number less one.
  std::uint64_t ignored = 0, caught = 0;
  std::uint64_t image = 0;  // Changes when the process runs another program.
};

class Thread {
 public:
  explicit Thread(ThreadId id);

  // These are empty once it has gone.
  [[nodiscard]] std::optional<ThreadState> state() const;
  // Exact while it is stopped.
  [[nodiscard]] std::optional<double> cpu_ns() const;

  double accounted_ns = 0;  // The CPU time that is in samples, or came before the capture.
  std::uint64_t image = 0;  // As in its state when it was last asked to stop.

 private:
  Descriptor state_, times_;
};

class ProcessTree {
 public:
  explicit ProcessTree(pid_t root) : root_(root) {}

  // Finds new threads and forgets ended ones. It is cheap while the machine starts none.
  void refresh();

  std::map<ThreadId, Thread> threads;
  unsigned runnable = 0;  // The whole machine's threads, this one among them.

 private:
  pid_t root_;
  Descriptor load_{open("/proc/loadavg", O_RDONLY | O_CLOEXEC)};
  long newest_ = 0;
  double scanned_ns_ = -1e9;
};

}  // namespace rafter::sampling
