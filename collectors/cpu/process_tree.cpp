#include "collectors/cpu/process_tree.h"

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <set>
#include <vector>

#include "core/measure/clock.h"

namespace rafter::sampling {
namespace {

// A busy machine starts threads all the time, and a container can hide that it does.
constexpr double kLeastScanGapNs = 4e6, kMostScanGapNs = 100e6;

std::string reread(const Descriptor& file) {
  std::array<char, 1024> text;
  return {text.data(), static_cast<std::size_t>(
                           std::max<ssize_t>(pread(file.get(), text.data(), text.size(), 0), 0))};
}

}  // namespace

std::string ThreadId::file(const std::string& name) const {
  return fmt::format("/proc/{}/task/{}/{}", process, thread, name);
}

Thread::Thread(ThreadId id)
    : state_(open(id.file("stat").c_str(), O_RDONLY | O_CLOEXEC)),
      times_(open(id.file("schedstat").c_str(), O_RDONLY | O_CLOEXEC)) {}

std::optional<ThreadState> Thread::state() const {
  const std::string text = reread(state_);
  // The second field is a name, which can hold anything.
  std::size_t at = text.rfind(") ");
  if (at == std::string::npos) return std::nullopt;
  ThreadState state{.running = text[at + 2] == 'R'};
  // They are numbered as in proc(5).
  for (int field = 3; field <= 34 && (at = text.find(' ', at + 1)) != std::string::npos; ++field) {
    const std::uint64_t value = field < 23 ? 0 : std::strtoull(&text[at], nullptr, 10);
    if (field == 23) state.sanitized = value >= 16ULL << 40;
    if (field >= 26 && field <= 28) state.image += value;
    if (field == 33) state.ignored = value;
    if (field == 34) state.caught = value;
  }
  return state;
}

std::optional<double> Thread::cpu_ns() const {
  const std::string text = reread(times_);
  if (text.empty()) return std::nullopt;
  return static_cast<double>(std::strtoull(text.c_str(), nullptr, 10));
}

void ProcessTree::refresh() {
  const double since_ns = now_ns() - scanned_ns_;
  if (since_ns < kLeastScanGapNs) return;
  long newest = 0;
  std::sscanf(reread(load_).c_str(), "%*s %*s %*s %u/%*u %ld", &runnable, &newest);
  if (std::exchange(newest_, newest) == newest && since_ns < kMostScanGapNs) return;
  scanned_ns_ = now_ns();

  std::erase_if(threads, [](const auto& own) { return !own.second.state(); });
  // Those that are known stay known when their parent ends.
  std::set<pid_t> seen{root_};
  for (const auto& [id, thread] : threads) seen.insert(id.process);
  for (std::vector<pid_t> waiting(seen.begin(), seen.end()); !waiting.empty();) {
    const pid_t process = waiting.back();
    waiting.pop_back();
    std::error_code error;
    for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", process), error),
         end;
         task != end; task.increment(error)) {
      const ThreadId id{process, std::atoi(task->path().filename().c_str())};
      threads.try_emplace(id, id);
      std::ifstream children(id.file("children"));
      for (pid_t child = 0; children >> child;) {
        if (seen.insert(child).second) waiting.push_back(child);
      }
    }
  }
}

}  // namespace rafter::sampling
