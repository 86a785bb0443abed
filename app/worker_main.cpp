#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "core/run/worker/supervisor.h"

int main(int argc, char** /*argv*/) {
  if (argc > 1 || isatty(STDIN_FILENO) != 0) {
    std::fputs("rafter-worker measures for rafter and rafter-ui, which start it.\n", stderr);
    return 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  rafter::supervise();
  return 0;
}
