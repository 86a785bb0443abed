#include "collectors/cpu/tracee.h"

#include <elf.h>
#include <sys/uio.h>
#include <sys/wait.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace rafter::sampling {
namespace {

// Returns how many bytes there were.
std::size_t transfer(__ptrace_request request, pid_t thread, std::uintptr_t set, auto& data) {
  iovec buffer{&data, sizeof data};
  return ptrace(request, thread, set, &buffer) == 0 ? buffer.iov_len : 0;
}

}  // namespace

long trace(__ptrace_request request, pid_t thread, std::uintptr_t data) {
  return ptrace(request, thread, nullptr, data);
}

std::optional<int> peek(pid_t thread, int options) {
  siginfo_t news{};
  while (waitid(P_PID, thread, &news,
                WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD | options) != 0) {
    if (errno != EINTR) return 0;
  }
  if (news.si_pid == 0) return std::nullopt;
  return news.si_code == CLD_TRAPPED ? news.si_status : 0;
}

#ifdef __x86_64__

// Unlike a register set, these have one layout for 32-bit and 64-bit programs.
bool Tracee::fetch() { return ptrace(PTRACE_GETREGS, id.thread, nullptr, &raw) == 0; }
void Tracee::apply() { ptrace(PTRACE_SETREGS, id.thread, nullptr, &raw); }

std::uint64_t Tracee::pc() const { return raw.rip; }

bool Tracee::is_decodable() const {
  constexpr std::uint64_t kLongCodeSegment = 0x33;
  return raw.cs == kLongCodeSegment;
}

bool Tracee::is_in_system_call() const { return static_cast<std::int64_t>(raw.orig_rax) >= 0; }

Registers Tracee::registers() const {
  Registers all{raw.rip,
                {raw.rax, raw.rcx, raw.rdx, raw.rbx, raw.rsp, raw.rbp, raw.rsi, raw.rdi, raw.r8,
                 raw.r9, raw.r10, raw.r11, raw.r12, raw.r13, raw.r14, raw.r15},
                (bit(kGeneralSlots) - 1) | bit(kZero),
                static_cast<std::uint32_t>(raw.eflags),
                kAllFlags};
  all.set(kThreadBase, raw.fs_base);

  // In the layout of xsave, in words. CPUID is slow in a virtual machine.
  constexpr std::size_t kVectorsAt = 20;
  static const std::size_t masks_at = [] {
    std::array<unsigned, 4> answer{};
    __get_cpuid_count(0xd, 5, answer.data(), &answer[1], &answer[2], &answer[3]);
    return answer[1] / 8;
  }();
  std::array<std::uint64_t, 160> words{};
  const std::size_t count = transfer(PTRACE_GETREGSET, id.thread, NT_X86_XSTATE, words) / 8;
  for (Slot i = 0; i < 16 && count > 0; ++i) all.set(kFirstVector + i, words[kVectorsAt + (2 * i)]);
  for (Slot i = 0; i < 8 && masks_at > 0 && masks_at + i < count; ++i)
    all.set(kFirstMask + i, words[masks_at + i]);
  return all;
}

#else

bool Tracee::fetch() { return transfer(PTRACE_GETREGSET, id.thread, NT_PRSTATUS, raw) > 0; }
void Tracee::apply() { transfer(PTRACE_SETREGSET, id.thread, NT_PRSTATUS, raw); }
std::uint64_t Tracee::pc() const { return raw.pc; }
bool Tracee::is_decodable() const { return false; }
bool Tracee::is_in_system_call() const { return false; }
Registers Tracee::registers() const { return {pc()}; }

#endif

}  // namespace rafter::sampling
