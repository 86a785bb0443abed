#pragma once

// The program's modules, kernels, shapes and works, each entered in the spool when it is first met.

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "collectors/cuda/spool.h"
#include "collectors/cuda/vendor.h"
#include "collectors/cuda/work.h"
#include "core/model/kernel_name.h"

namespace rafter::collector {

// What every way of launching a kernel has.
struct Launch {
  CUfunction function;  // Or a CUkernel.
  std::array<std::uint32_t, 3> grid, block;
  std::uint32_t shared_bytes;
  CUstream stream;
  void** arguments;
  void** extra;
};

// Any thread may call anything.
class Registry {
 public:
  Registry() : filter_(out().control().kernel_filter.data()) {}

  void module_loaded(std::string_view cubin);
  // The driver may now give the module's handles to other kernels.
  void module_unloading();

  // Every kind of arithmetic, if its code was not seen.
  std::uint32_t traits_of(std::string_view symbol);

  // `context` must be current. The result lives for ever. `arguments` get a copy of each.
  Work& work_of(const Launch& launch, CUcontext context,
                std::vector<std::string>* arguments = nullptr);
  // The same, for a launch that is not recorded.
  Nature nature_of(const Launch& launch, CUcontext context);
  // The shape's id, which the argument need not have.
  Id enter(spool::Shape shape);
  void enter_device(std::uint32_t ordinal);

  // The modules that have line information, if --deep wants it.
  std::vector<std::shared_ptr<const std::string>> cubins();

 private:
  struct Parameter {
    std::size_t offset, bytes;
  };
  // Both maps are by signature.
  struct Household {
    Kin kin;
    std::unordered_map<std::uint64_t, Work> works;
  };
  struct Family {
    Id shape = 0;
    Quota quota;
    std::unordered_map<std::uint64_t, Household> kins;
  };
  using Geometry = std::array<std::uint32_t, 7>;
  struct Kernel {
    Id name = 0;
    std::uint32_t device = 0, local_bytes = 0;
    Nature nature;
    std::vector<Parameter> parameters;
    std::map<Geometry, Family> families;
  };

  Kernel inspect(CUfunction handle);
  Kernel& kernel_of(const Launch& launch, CUcontext context, std::unique_lock<std::mutex>& lock);
  static void for_each_argument(const Launch& launch, const Kernel& kernel, const auto& action);
  // That of its kin, and its own.
  static std::pair<std::uint64_t, std::uint64_t> signatures_of(const Launch& launch,
                                                               const Kernel& kernel);

  KernelFilter filter_;

  // No lock is held across a call of the driver, which can call back.
  std::mutex kernels_mutex_;
  std::map<std::pair<CUfunction, CUcontext>, Kernel*> by_handle_;
  // A handle that is met again after an unload finds its kernel here.
  std::map<std::tuple<CUfunction, CUcontext, Id, std::uint32_t>, Kernel> kernels_;
  std::unordered_map<std::size_t, std::uint32_t> traits_;  // By the hash of the symbol.
  std::vector<std::shared_ptr<const std::string>> cubins_;
  Id last_work_ = 0;

  std::mutex shapes_mutex_;
  std::map<std::array<std::uint32_t, sizeof(spool::Shape) / 4>, Id> shapes_;
  std::set<std::uint32_t> devices_;
};

// The process's own.
Registry& registry();

// Launches take a CUkernel too. This gives its function in the current context.
CUfunction function_of(CUfunction handle);

// The compute capability, as 90 for 9.0.
int capability_of(CUdevice device);

}  // namespace rafter::collector
