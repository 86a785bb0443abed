#pragma once

// Stopping a thread cuts its system call short, as a signal does. The kernel restarts most calls by
// itself. These hide the stop from the rest, on x86-64.

#include <vector>

#include "collectors/cpu/tracee.h"

namespace rafter::sampling {

// A call such as epoll_wait starts again instead of failing with EINTR, unless a handler runs.
void hide_interruption(Tracee& tracee);

// What a write to a pipe or a socket, or the like, has yet to move. The thread makes further calls
// for it, and the program sees one result.
class Remainder {
 public:
  // Empty unless the thread is leaving such a call, partly done.
  static std::optional<Remainder> of(const Tracee& tracee);

  // At each stop from that one on. True if the thread must go on to its next system call stop, and
  // false if its registers now hold the result. `give_up` asks for that as soon as can be.
  bool advance(Tracee& tracee, bool give_up);

 private:
  struct Piece {
    std::uint64_t address, bytes;
  };

  void skip(std::uint64_t bytes);

  Tracee result_, call_;
  std::vector<Piece> pieces_;  // The last first.
  bool inside_ = false;
};

}  // namespace rafter::sampling
