#pragma once

// A thread in a ptrace stop.

#include <sys/ptrace.h>
#include <sys/user.h>

#include "collectors/cpu/process_tree.h"
#include "collectors/cpu/registers.h"

namespace rafter::sampling {

// For the requests whose data is a number.
long trace(__ptrace_request request, pid_t thread, std::uintptr_t data = 0);

// Waits for the thread's next stop or its end, and leaves that to be waited for again. Gives the
// stop's status, 0 for an end, or nothing if there is no news yet.
std::optional<int> peek(pid_t thread, int options = 0);

struct Tracee {
  // False if it has been killed.
  bool fetch();
  void apply();

  [[nodiscard]] std::uint64_t pc() const;
  // Whether it runs the 64-bit x86 code that Rafter can decode.
  [[nodiscard]] bool is_decodable() const;
  // Whether it has yet to return from one, or to make it again. Only known where it is decodable.
  [[nodiscard]] bool is_in_system_call() const;
  [[nodiscard]] Registers registers() const;

  ThreadId id;
  int status = 0;  // Of its stop.
  user_regs_struct raw{};
};

}  // namespace rafter::sampling
