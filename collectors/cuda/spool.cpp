#include "collectors/cuda/spool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>

namespace rafter::collector {
namespace {

constexpr std::size_t kMostUnwrittenBytes = 1 << 20;

thread_local std::uint32_t own_thread = 0;

std::pair<std::uint64_t, std::uint64_t> identity_of(int file) {
  struct stat about{};
  fstat(file, &about);
  return {about.st_dev, about.st_ino};
}

spool::Control* map_control(const std::string& folder) {
  const int file = open((folder + "/" + spool::kControlFile).c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* memory = mmap(nullptr, sizeof(spool::Control), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return memory == MAP_FAILED ? nullptr : static_cast<spool::Control*>(memory);
}

}  // namespace

Time now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

std::uint32_t thread_number() {
  if (own_thread == 0) own_thread = gettid();
  return own_thread;
}

Spool* Spool::get() {
  static Spool* const instance = []() -> Spool* {
    const char* folder = std::getenv(spool::kRecordingVariable);
    spool::Control* control = folder == nullptr ? nullptr : map_control(folder);
    if (control == nullptr) return nullptr;
    pthread_atfork([] { get()->mutex_.lock(); }, [] { get()->mutex_.unlock(); },
                   [] {
                     get()->start_afresh();
                     get()->mutex_.unlock();
                   });
    std::atexit([] {
      // A signal handler can call exit() while this thread has the lock.
      Spool& own = *get();
      const std::unique_lock lock(own.mutex_, std::try_to_lock);
      if (!lock.owns_lock() || own.path_.empty()) return;
      // It ends no range, but says until when those that are still open lasted.
      const spool::RangeEnd last{now(), 0};
      if (!own.control_->closed)
        own.append(spool::kRecordType<spool::RangeEnd>, &last, sizeof last, {});
      own.write_out();
    });
    return new Spool(folder, control);
  }();
  return instance;
}

// A forked child gets a spool of its own.
void Spool::start_afresh() {
  if (file_ >= 0 && identity_of(file_) == identity_) close(file_);
  file_ = -1;
  path_.clear();
  held_ = false;
  unwritten_.clear();
  texts_.clear();
  own_thread = 0;
}

void Spool::append(std::uint32_t type, const void* body, std::size_t bytes, std::string_view tail) {
  const auto head = static_cast<std::uint32_t>(type | (bytes + tail.size()) << spool::kLengthShift);
  unwritten_.append(reinterpret_cast<const char*>(&head), sizeof head);
  unwritten_.append(static_cast<const char*>(body), bytes);
  unwritten_.append(tail);
  if (unwritten_.size() > kMostUnwrittenBytes) write_out();
}

Id Spool::intern(std::string_view text) {
  const std::uint64_t hash = std::hash<std::string_view>()(text);
  const std::scoped_lock lock(mutex_);
  const auto [found, added] = texts_.try_emplace(hash, texts_.size() + 1);
  const spool::Text record{found->second};
  if (added) {
    append(spool::kRecordType<spool::Text>, &record, sizeof record,
           text.substr(0, spool::kLongestText));
  }
  return record.id;
}

void Spool::notify(const Error& error) {
  const spool::Notice notice{intern(error.what()), intern(error.remedy())};
  const std::scoped_lock lock(mutex_);
  if (!notices_.insert(notice.message).second) return;
  append(spool::kRecordType<spool::Notice>, &notice, sizeof notice, {});
  write_out();
}

// A daemon closes every descriptor, and its next file gets the same number.
void Spool::open_file() {
  if (file_ >= 0 && identity_of(file_) == identity_) return;
  if (path_.empty()) {
    // A process that calls exec keeps its number, and gets a new spool.
    path_ = fmt::format("{}/{:020}-{}{}", folder_, now(), getpid(), spool::kSpoolExtension);
    unwritten_.insert(0, spool::kSpoolMagic);
  }
  file_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (file_ < 0) return;
  identity_ = identity_of(file_);
  if (held_) flock(file_, LOCK_EX);
}

void Spool::write_out() {
  if (unwritten_.empty()) return;
  const int programs_errno = errno;
  if (!broken_) open_file();
  for (std::string_view rest = unwritten_; !rest.empty() && !broken_;) {
    const ssize_t written = file_ < 0 ? -1 : write(file_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EINTR) {
      broken_ = true;
      control_->write_error = errno;
    }
  }
  unwritten_.clear();
  errno = programs_errno;
}

void Spool::flush() {
  const std::scoped_lock lock(mutex_);
  write_out();
}

void Spool::flush_unless_held() {
  // Each write takes microseconds, so a program with very many ranges gets fewer.
  constexpr std::uint64_t kMostEagerWrites = 10'000;
  constexpr Time kPeriodNs = 20'000'000;
  if (held_) return;
  const std::scoped_lock lock(mutex_);
  if (++eager_writes_ > kMostEagerWrites && now() - written_at_ < kPeriodNs) return;
  written_at_ = now();
  write_out();
}

void Spool::hold() {
  flush();
  held_ = true;
  flock(file_, LOCK_EX);
}

void Spool::release() {
  flush();
  held_ = false;
  flock(file_, LOCK_UN);
}

}  // namespace rafter::collector
