// A plugin whose backends each get an f32 triad wrong in their own way, but for test_right
// and test_distant, which has memory of its own.

#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <vector>

#include "backends/support/plugin.h"

namespace rafter::test {
namespace {

struct Memory final : RafterBuffer {
  explicit Memory(std::uint64_t size) : bytes(size) {
    address = reinterpret_cast<std::uintptr_t>(bytes.data());
  }
  void write(std::uint64_t at, const void* from, std::uint64_t size) override {
    std::memcpy(&bytes[at], from, size);
  }
  void read(std::uint64_t at, void* to, std::uint64_t size) override {
    std::memcpy(to, &bytes[at], size);
  }
  void copy(std::uint64_t to, std::uint64_t from, std::uint64_t size) override {
    write(to, &bytes[from], size);
  }
  void transfer(std::uint64_t /*size*/, RafterDirection /*direction*/) override { usleep(3000); }

  std::vector<char> bytes;
};

struct Triad final : RafterKernel {
  Triad(std::string backend, const plugin::Arguments& in)
      : fault(std::move(backend)),
        n(in.count(0)),
        s(static_cast<float>(in.real(1))),
        b(in.pointer<float>(2)),
        c(in.pointer<float>(3)),
        a(in.pointer<float>(4)) {}

  void call() const {
    const float untouched = a[n / 3];
    if (fault == "test_wrong") {
      std::memcpy(a, b, n * sizeof(float));  // Faster than any right one.
    } else {
      for (std::uint64_t i = 0; i < n; ++i) a[i] = b[i] + (s * c[i]);
    }
    if (fault == "test_imprecise") a[n - 1] += 1e-5F;
    if (fault == "test_gap") a[n / 3] = untouched;
    if (fault == "test_overrun") a[n] = 0;
  }

  double run(std::uint64_t calls) override {
    if (fault == "test_crash") std::raise(SIGSEGV);
    if (fault == "test_exit") _exit(7);
    while (fault == "test_hang") pause();
    if (fault == "test_chatty") {
      std::puts("a plugin's chatter");
      std::fflush(stdout);
    }
    const auto start = std::chrono::steady_clock::now();
    for (std::uint64_t i = 0; i < calls; ++i) call();
    const std::chrono::duration<double, std::nano> elapsed =
        std::chrono::steady_clock::now() - start;
    if (fault == "test_fast_timer") return elapsed.count() / 80;
    return fault == "test_slow_timer" ? elapsed.count() + 1e9 : elapsed.count();
  }

  std::string fault;
  std::uint64_t n;
  float s;
  const float *b, *c;
  float* a;
};

struct Faulty final : RafterSession {
  std::unique_ptr<RafterBuffer> allocate(std::uint64_t bytes) override {
    return std::make_unique<Memory>(bytes);
  }
  std::unique_ptr<RafterKernel> prepare(std::uint32_t /*variant*/,
                                        const plugin::Arguments& in) override {
    return std::make_unique<Triad>(backend, in);
  }
  void evict() override {}
  void conditions(RafterConditions& /*conditions*/) override {}

  std::string backend;
};

void list_devices(std::string_view backend, const RafterVisitor& visitor) {
  const RafterDevice device{
      .size = sizeof device,
      .family = "test",
      .name = "Test <b>device</b>",
      .usable_bytes = 64 << 20,
      .flags = backend == "test_distant" ? RAFTER_DEVICE_OWN_MEMORY | RAFTER_DEVICE_SOFTWARE : 0U};
  visitor.device(visitor.context, &device);
}

void describe(const RafterConfig& config, const RafterVisitor& visitor) {
  const RafterVariant variant{.size = sizeof variant,
                              .op = "triad",
                              .dtype = "f32",
                              .name = "plain",
                              .provider = config.backend,
                              .revision = config.backend};
  visitor.variant(visitor.context, &variant);
}

std::unique_ptr<RafterSession> open(const RafterConfig& config) {
  auto session = std::make_unique<Faulty>();
  session->backend = config.backend;
  return session;
}

constexpr std::array<const char*, 13> kBackends{
    "test_right",      "test_wrong",   "test_imprecise", "test_gap",    "test_overrun",
    "test_crash",      "test_exit",    "test_hang",      "test_chatty", "test_fast_timer",
    "test_slow_timer", "test_distant", nullptr};
constexpr RafterPlugin kPlugin = plugin::make_table<list_devices, describe, open>(kBackends.data());

}  // namespace
}  // namespace rafter::test

const RafterPlugin* rafter_plugin() { return &rafter::test::kPlugin; }
