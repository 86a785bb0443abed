#include "collectors/cuda/registry.h"

#include <bit>

#include "backends/support/uuid.h"
#include "collectors/cuda/contexts.h"
#include "collectors/cuda/machine_code.h"
#include "collectors/cuda/signature.h"
#include "core/model/gpu_counters.h"

namespace rafter::collector {
namespace {

// Arguments such as a random generator's offset differ at every launch.
constexpr std::size_t kMostKinsOfAShape = 256;
constexpr std::size_t kMostWorksOfAKin = 64;

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  driver().cuDeviceGetAttribute(&value, attribute, device);
  return value;
}

bool is_host_memory(CUdeviceptr address) {
  CUmemorytype type{};
  return driver().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ==
             CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_HOST;
}

const std::byte* packed_arguments(void** extra) {
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (reinterpret_cast<std::uintptr_t>(extra[0]) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
      return static_cast<const std::byte*>(extra[1]);
    }
  }
  return nullptr;
}

}  // namespace

CUfunction function_of(CUfunction handle) {
  CUfunction function = nullptr;
  const bool is_kernel =
      driver().cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(handle)) == CUDA_SUCCESS;
  return is_kernel ? function : handle;
}

int capability_of(CUdevice device) {
  return (10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
         attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

void Registry::module_loaded(std::string_view cubin) {
  const auto functions = scan_cubin(cubin);
  const std::scoped_lock lock(kernels_mutex_);
  // Generated kernels often share a name, so a name has the traits of all that bear it.
  for (const auto& [name, traits] : functions)
    traits_[std::hash<std::string_view>()(name)] |= traits;
  if (out().control().deep && !functions.empty() &&
      (functions[0].second & gpu::line_information) != 0) {
    cubins_.push_back(std::make_shared<std::string>(cubin));
  }
}

void Registry::module_unloading() {
  const std::scoped_lock lock(kernels_mutex_);
  by_handle_.clear();
}

std::vector<std::shared_ptr<const std::string>> Registry::cubins() {
  const std::scoped_lock lock(kernels_mutex_);
  return cubins_;
}

std::uint32_t Registry::traits_of(std::string_view symbol) {
  const std::scoped_lock lock(kernels_mutex_);
  const auto scanned = traits_.find(std::hash<std::string_view>()(symbol));
  return scanned == traits_.end() ? std::uint32_t{gpu::any_arithmetic} : scanned->second;
}

Registry::Kernel Registry::inspect(CUfunction handle) {
  const Driver& cu = driver();
  CUfunction function = function_of(handle);
  const char* symbol = nullptr;
  check(cu.cuFuncGetName(&symbol, function), "identify a kernel");
  cu.cuFuncLoad(function);
  CUdevice device = 0;
  cu.cuCtxGetDevice(&device);
  int local_bytes = 0;
  cu.cuFuncGetAttribute(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);

  Kernel kernel{out().intern(symbol), static_cast<std::uint32_t>(device),
                static_cast<std::uint32_t>(local_bytes)};
  for (Parameter next{}; cu.cuFuncGetParamInfo(function, kernel.parameters.size(), &next.offset,
                                               &next.bytes) == CUDA_SUCCESS;) {
    kernel.parameters.push_back(next);
  }
  Nature& nature = kernel.nature;
  nature.chosen = filter_.matches(demangle(symbol)) && !gpu::is_rafters_own(symbol);
  nature.holds_stream = gpu::holds_stream(symbol);
  nature.communicates = gpu::is_communication(symbol);
  nature.traits = traits_of(symbol);
  return kernel;
}

void Registry::for_each_argument(const Launch& launch, const Kernel& kernel, const auto& action) {
  const std::byte* packed = packed_arguments(launch.extra);
  if (packed == nullptr && launch.arguments == nullptr) return;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const auto [offset, bytes] = kernel.parameters[i];
    const auto* argument =
        packed != nullptr ? packed + offset : static_cast<const std::byte*>(launch.arguments[i]);
    if (argument != nullptr) action(std::span(argument, bytes));
  }
}

std::pair<std::uint64_t, std::uint64_t> Registry::signatures_of(const Launch& launch,
                                                                const Kernel& kernel) {
  // Matrix kernels take their sizes in structs, and fill the GPU with one shape whatever those are.
  const bool multiplies_matrices = (kernel.nature.traits & gpu::any_mma) != 0;
  Signature sure;
  Signature doubtful;
  for_each_argument(launch, kernel, [&](std::span<const std::byte> argument) {
    // An empty struct takes a byte, and small ones can be all padding.
    const bool scalar = argument.size() == 4 || argument.size() == 8;
    std::uint64_t value = 0;
    if (scalar) std::memcpy(&value, argument.data(), argument.size());
    // A very large count looks like a float in four bytes, and like nothing else in eight.
    if (argument.size() == 4) doubtful.add_exactly(value);
    if (argument.size() == 8 && value >> 33 == 0) return sure.add_exactly(value);
    (scalar || multiplies_matrices ? sure : doubtful).add(argument);
  });
  return {sure.value(), sure.value() + (2 * doubtful.value())};
}

Registry::Kernel& Registry::kernel_of(const Launch& launch, CUcontext context,
                                      std::unique_lock<std::mutex>& lock) {
  auto known = by_handle_.find({launch.function, context});
  if (known == by_handle_.end()) {
    lock.unlock();
    Kernel found = inspect(launch.function);
    enter_device(found.device);
    lock.lock();
    const std::tuple key(launch.function, context, found.name, found.nature.traits);
    const auto parameters = found.parameters;
    Kernel& kept = kernels_.try_emplace(key, std::move(found)).first->second;
    kept.parameters = parameters;
    known = by_handle_.insert_or_assign({launch.function, context}, &kept).first;
  }
  return *known->second;
}

Nature Registry::nature_of(const Launch& launch, CUcontext context) {
  std::unique_lock lock(kernels_mutex_);
  return kernel_of(launch, context, lock).nature;
}

Work& Registry::work_of(const Launch& launch, CUcontext context,
                        std::vector<std::string>* arguments) {
  std::unique_lock lock(kernels_mutex_);
  Kernel& kernel = kernel_of(launch, context, lock);
  if (arguments != nullptr) {
    for_each_argument(launch, kernel, [&](std::span<const std::byte> argument) {
      arguments->emplace_back(reinterpret_cast<const char*>(argument.data()), argument.size());
    });
  }
  const auto& [grid, block] = std::tie(launch.grid, launch.block);
  Family& family =
      kernel
          .families[{grid[0], grid[1], grid[2], block[0], block[1], block[2], launch.shared_bytes}];
  if (family.shape == 0) {
    family.shape = enter({0, kernel.name, kernel.device, grid, block, launch.shared_bytes});
  }

  auto [of_kin, own] = signatures_of(launch, kernel);
  if (family.kins.size() >= kMostKinsOfAShape && !family.kins.contains(of_kin)) of_kin = own = 0;
  auto& [kin, works] = family.kins[of_kin];
  if (works.size() >= kMostWorksOfAKin && !works.contains(own)) own = 0;
  Work& work = works[own];
  if (work.id == 0) {
    kin.quota = &family.quota;
    work.id = ++last_work_;
    work.nature = kernel.nature;
    work.kin = &kin;
    work.countable = kernel.nature.chosen && !kernel.nature.communicates && own != 0;
    out().add(
        spool::Work{own, of_kin, work.id, family.shape, kernel.nature.traits, kernel.local_bytes});
    if (out().control().counters && hazards().shares_host_memory) {
      // A struct can hold stale addresses in its padding, so only plain pointers are looked at.
      std::vector<CUdeviceptr> addresses;
      for_each_argument(launch, kernel, [&](auto argument) {
        if (argument.size() == sizeof(CUdeviceptr))
          std::memcpy(&addresses.emplace_back(), argument.data(), argument.size());
      });
      lock.unlock();
      work.reaches_host = std::ranges::any_of(addresses, is_host_memory);
      if (work.reaches_host && out().control().replay != spool::Replay::always)
        work.countable = false;
    }
  }
  return work;
}

Id Registry::enter(spool::Shape shape) {
  const std::scoped_lock lock(shapes_mutex_);
  const auto [found, added] =
      shapes_.try_emplace(std::bit_cast<decltype(shapes_)::key_type>(shape), shapes_.size() + 1);
  shape.id = found->second;
  if (added) out().add(shape);
  return shape.id;
}

void Registry::enter_device(std::uint32_t ordinal) {
  if (const std::scoped_lock lock(shapes_mutex_); !devices_.insert(ordinal).second) return;
  const auto device = static_cast<CUdevice>(ordinal);
  std::array<char, 256> name{};
  CUuuid uuid{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device), "identify a GPU");
  check(driver().cuDeviceGetUuid(&uuid, device), "identify a GPU");
  out().add(spool::Gpu{
      ordinal, out().intern(name.data()), out().intern(plugin::uuid_text(std::span(uuid.bytes))),
      static_cast<std::uint32_t>(capability_of(device)),
      static_cast<std::uint32_t>(attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))});
}

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace rafter::collector
