// Programs that a careless sampler would disturb. Each exits with 0 only if it was not.

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#define REQUIRE(condition) ((condition) ? void() : (std::perror(#condition), _exit(1)))

namespace manners {

// Until the calling thread has had that much more CPU time.
void repeat(double seconds, const auto& action) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
  };
  for (const double end = now() + seconds; now() < end;) action();
}

// Its branch is on a calculated number, so the sampler has to step through it.
template <int Kind>
[[gnu::noipa]] void spin(double seconds) {
  repeat(seconds, []() __attribute__((always_inline)) {
    volatile double root = 2 + Kind;
    double count = 0;
    // A busy machine would take the CPU away in the clock's system call, if that came often.
    while ((count += 1) < (Kind == 0 ? 2e5 : 4e6)) root = (root + (2 / root)) / 2;
    REQUIRE(root > 1.4142135 && root < 1.4142136);
  });
}

void await_success(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

// Linux does not restart these calls after a stop.
void wait_often() {
  const int events = epoll_create1(0);
  sigset_t none;
  sigemptyset(&none);
  repeat(0.3, [&] {
    const timespec moment{0, 1000};
    epoll_event event{};
    REQUIRE(epoll_pwait2(events, &event, 1, &moment, nullptr) == 0 || errno == ENOSYS);
    REQUIRE(sigtimedwait(&none, nullptr, &moment) == -1 && errno == EAGAIN);
  });
}

// And it ends these early.
void move_much() {
  std::vector<std::uint32_t> sent(1 << 19);
  std::iota(sent.begin(), sent.end(), 0);
  const std::size_t bytes = sent.size() * sizeof sent[0];
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  const pid_t reader = fork();
  if (reader == 0) {
    close(ends[0]);
    std::vector<std::uint32_t> got(sent.size());
    while (const ssize_t count = recv(ends[1], got.data(), bytes, MSG_WAITALL))
      REQUIRE(count == static_cast<ssize_t>(bytes) && got == sent);
    _exit(0);
  }
  close(ends[1]);
  std::array<iovec, 2> parts{{{sent.data(), 400'000}, {&sent[100'000], bytes - 400'000}}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  std::vector<char> noise(bytes);
  repeat(0.4, [&] {
    for (const ssize_t count :
         {write(ends[0], sent.data(), bytes), writev(ends[0], parts.data(), 2),
          sendmsg(ends[0], &message, 0), getrandom(noise.data(), bytes, 0)})
      REQUIRE(count == static_cast<ssize_t>(bytes));
  });
  close(ends[0]);
  await_success(reader);
}

volatile std::sig_atomic_t signals_seen = 0;

// Each signal comes once, and stepping leaves the handler and the mask of its trap alone.
void use_signals() {
  for (const int number : {SIGTRAP, SIGUSR1})
    std::signal(number, [](int) { signals_seen = signals_seen + 1; });
  sigset_t trap;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  int sent = 0;
  repeat(0.6, [&] {
    sigprocmask(SIG_BLOCK, &trap, nullptr);
    spin<0>(0.002);
    sigset_t blocked;
    sigprocmask(SIG_UNBLOCK, &trap, &blocked);
    REQUIRE(sigismember(&blocked, SIGTRAP) == 1);
    for (int i = 0; i < 200; ++i, ++sent) std::raise(i % 2 == 0 ? SIGTRAP : SIGUSR1);
    REQUIRE(signals_seen == sent);
  });
}

void control_a_job() {
  const pid_t job = fork();
  if (job == 0) spin<0>(1e3);
  for (int i = 0; i < 100; ++i) {
    int status = 0;
    usleep(2000);
    kill(job, SIGSTOP);
    REQUIRE(waitpid(job, &status, WUNTRACED) == job && WIFSTOPPED(status));
    usleep(500);
    kill(job, SIGCONT);
    REQUIRE(waitpid(job, &status, WCONTINUED) == job && WIFCONTINUED(status));
  }
  kill(job, SIGTERM);
  int status = 0;
  REQUIRE(waitpid(job, &status, 0) == job && WTERMSIG(status) == SIGTERM);
}

// A thread, a child, and then the program that another thread becomes.
void have_a_family() {
  const pid_t child = fork();
  if (child == 0) {
    spin<1>(0.2);
    _exit(0);
  }
  std::thread(spin<2>, 0.2).join();
  await_success(child);
  std::thread([] { execl("/proc/self/exe", "manners", "spin", nullptr); }).join();
}

void exec_among_threads() {
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      for (int i = 0; i < 3; ++i) std::thread(spin<0>, 1e3).detach();
      std::thread([] {
        spin<0>(0.004);
        execlp("true", "true", nullptr);
      }).join();
    }
    await_success(child);
  }
}

// A process has at most one tracer.
void be_debugged() {
  const pid_t child = fork();
  if (child == 0) {
    while (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) continue;
    spin<0>(0.2);
    _exit(0);
  }
  await_success(child);
}

void seem_sanitized() {
  REQUIRE(mmap(nullptr, 20ULL << 40, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
               0) != MAP_FAILED);
  spin<0>(0.2);
}

}  // namespace manners

int main(int argc, char** argv) {
  using namespace manners;
  const std::map<std::string, void (*)()> habits{
      {"waits", wait_often},     {"transfers", move_much},      {"signals", use_signals},
      {"jobs", control_a_job},   {"family", have_a_family},     {"execs", exec_among_threads},
      {"debugged", be_debugged}, {"sanitized", seem_sanitized}, {"spin", [] { spin<3>(0.2); }}};
  for (int i = 1; i < argc; ++i) habits.find(argv[i])->second();
}
