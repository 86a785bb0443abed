#include "collectors/cpu/system_calls.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "collectors/cpu/memory.h"

namespace rafter::sampling {

#ifdef __x86_64__

namespace {

// The kernel's own codes, which no program sees.
constexpr std::int64_t kRestart = -512, kRestartUnlessHandled = -514, kLastRestart = -516;
constexpr std::uint64_t kNoCall = ~0ULL;
constexpr int kSystemCallStop = SIGTRAP | 0x80;
// Linux moves no more in one call.
constexpr std::uint64_t kMostCallBytes = 0x7ffff000;

bool is_stream(const std::string& path) {
  std::array<char, 32> protocol{};
  getxattr(path.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1);
  const std::string_view name = protocol.data();
  return name.starts_with("TCP") || name == "UNIX-STREAM";
}

// Whether only a signal explains why the call did part of its work.
bool owes_rest(const Tracee& tracee) {
  const user_regs_struct& raw = tracee.raw;
  const std::string path = tracee.id.file("fd/" + std::to_string(static_cast<int>(raw.rdi)));
  struct stat about{};
  switch (raw.orig_rax) {
    case SYS_write:
    case SYS_writev:
      return stat(path.c_str(), &about) == 0 && !S_ISREG(about.st_mode) && !S_ISBLK(about.st_mode);
    case SYS_read:
      // The devices of this number are /dev/zero, /dev/urandom and their kin.
      return stat(path.c_str(), &about) == 0 && S_ISCHR(about.st_mode) &&
             major(about.st_rdev) == 1 && minor(about.st_rdev) <= 9;
    case SYS_recvfrom:
      return (raw.r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && is_stream(path);
    default:
      return raw.orig_rax == SYS_sendto || raw.orig_rax == SYS_sendmsg ||
             raw.orig_rax == SYS_getrandom;
  }
}

template <class Value>
bool copy_from(const Tracee& tracee, std::uint64_t address, std::span<Value> values) {
  return Snapshot(tracee.id.thread)
             .read(address, {reinterpret_cast<std::uint8_t*>(values.data()),
                             values.size_bytes()}) == values.size_bytes();
}

}  // namespace

void hide_interruption(Tracee& tracee) {
  user_regs_struct& raw = tracee.raw;
  // A close has happened, whatever it returns.
  if (!tracee.is_decodable() || !tracee.is_in_system_call() || raw.orig_rax == SYS_close ||
      static_cast<std::int64_t>(raw.rax) != -EINTR)
    return;
  raw.rax = kRestartUnlessHandled;
  tracee.apply();
}

std::optional<Remainder> Remainder::of(const Tracee& tracee) {
  const user_regs_struct& raw = tracee.raw;
  if (!tracee.is_decodable() || !tracee.is_in_system_call() || raw.rax == 0 ||
      raw.rax >= kMostCallBytes || !owes_rest(tracee))
    return std::nullopt;
  Remainder rest;
  rest.result_ = rest.call_ = tracee;
  user_regs_struct& call = rest.call_.raw;
  call.rax = std::exchange(call.orig_rax, kNoCall);
  call.rip -= 2;  // The length of `syscall`.
  if (raw.orig_rax == SYS_writev || raw.orig_rax == SYS_sendmsg) {
    msghdr message{.msg_iov = std::bit_cast<iovec*>(raw.rsi), .msg_iovlen = raw.rdx};
    if (raw.orig_rax == SYS_sendmsg && !copy_from(tracee, raw.rsi, std::span(&message, 1)))
      return std::nullopt;
    rest.pieces_.resize(std::min<std::size_t>(message.msg_iovlen, IOV_MAX));
    if (!copy_from(tracee, std::bit_cast<std::uint64_t>(message.msg_iov), std::span(rest.pieces_)))
      return std::nullopt;
    std::ranges::reverse(rest.pieces_);
    call.rax = raw.orig_rax == SYS_writev ? SYS_write : SYS_sendto;
    call.r10 = raw.rdx;
    call.r8 = call.r9 = 0;
  } else {
    rest.pieces_ = {raw.orig_rax == SYS_getrandom ? Piece{raw.rdi, raw.rsi}
                                                  : Piece{raw.rsi, raw.rdx}};
  }
  rest.skip(raw.rax);
  return rest.pieces_.empty() ? std::nullopt : std::optional(rest);
}

void Remainder::skip(std::uint64_t bytes) {
  for (; !pieces_.empty() && bytes >= pieces_.back().bytes; pieces_.pop_back())
    bytes -= pieces_.back().bytes;
  if (!pieces_.empty())
    pieces_.back() = {pieces_.back().address + bytes, pieces_.back().bytes - bytes};
}

bool Remainder::advance(Tracee& tracee, bool give_up) {
  if (tracee.status == kSystemCallStop) {
    inside_ = !inside_;
    if (inside_) return true;
    const auto moved = static_cast<std::int64_t>(tracee.raw.rax);
    if (moved > 0) {
      result_.raw.rax += moved;
      skip(moved);
    } else if (moved != -EINTR && (moved > kRestart || moved < kLastRestart)) {
      give_up = true;
    }
  }
  const bool goes_on = !give_up && !pieces_.empty();
  tracee.raw = goes_on ? call_.raw : result_.raw;
  if (goes_on) {
    const bool random = call_.raw.rax == SYS_getrandom;
    (random ? tracee.raw.rdi : tracee.raw.rsi) = pieces_.back().address;
    (random ? tracee.raw.rsi : tracee.raw.rdx) = pieces_.back().bytes;
  }
  tracee.apply();
  return goes_on;
}

#else

// Arm's kernel does not show a stopped call's first argument, so none can be made again.
void hide_interruption(Tracee&) {}
std::optional<Remainder> Remainder::of(const Tracee&) { return std::nullopt; }
bool Remainder::advance(Tracee&, bool) { return false; }

#endif

}  // namespace rafter::sampling
