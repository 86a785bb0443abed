#include "backends/cpu/resource_limits.h"

#include <gtest/gtest.h>

#include "tests/support/scratch.h"

namespace rafter::test {

struct ResourceLimits : testing::Test {
  ResourceLimits() {
    root.write("proc/meminfo", "MemTotal: 8000 kB\nMemFree: 10 kB\nMemAvailable: 6000 kB\n");
  }
  Scratch root;
};

TEST_F(ResourceLimits, WithoutCgroupsAreTheMachines) {
  const cpu::Limits limits = cpu::read_limits(root.path());
  EXPECT_FALSE(limits.cpu_quota);
  EXPECT_EQ(limits.memory_bytes, 8000U * 1024);
  EXPECT_EQ(limits.free_bytes, 6000U * 1024);
}

TEST_F(ResourceLimits, AreTheTightestOfACgroupAndItsAncestors) {
  root.write("proc/self/cgroup", "0::/jobs/mine\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.max", "1000000\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.current", "700000\n");
  root.write("sys/fs/cgroup/jobs/mine/memory.stat", "anon 5\ninactive_file 200000\n");
  EXPECT_EQ(cpu::read_limits(root.path()).cpu_quota, 2.5);
  EXPECT_EQ(cpu::read_limits(root.path()).free_bytes, 500000U);
}

TEST_F(ResourceLimits, ComeFromVersionOneInAContainerThatSeesOnlyItsOwnGroup) {
  root.write("proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(cpu::read_limits(root.path()).cpu_quota, 0.5);
  EXPECT_EQ(cpu::read_limits(root.path()).free_bytes, 6000U * 1024);
}

}  // namespace rafter::test
