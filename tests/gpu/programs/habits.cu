// Ways in which programs launch work, and end. Each prints a result that shows whether any kernel
// ran twice, or not at all.

#include <cuda.h>
#include <cuda_profiler_api.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <string>
#include <thread>
#include <vector>

#include "tests/gpu/programs/scenario.cuh"

// It waits for a kernel that is launched later. Its name marks it as communication.
extern "C" __global__ void nccl_wait(volatile float* flag) {
  while (*flag == 0) continue;
}

// The same, under a name that says nothing. The host sets its flag.
extern "C" __global__ void poll_host(volatile float* flag) {
  while (*flag == 0) continue;
}

extern "C" __global__ void once(float* data) { data[thread_index()] += 1; }

namespace {

constexpr int kThreads = 1 << 20;

void add(float* data, int rounds, cudaStream_t stream = nullptr) {
  launch(chain, {kThreads / 256, 256, 0, stream}, data, 1.0F, rounds);
}

void print(const float* data) {
  float last = 0;
  must(cudaDeviceSynchronize());
  must(cudaMemcpy(&last, data + kThreads - 1, sizeof last, cudaMemcpyDefault));
  std::printf("result %.0f\n", last);
  std::fflush(stdout);
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

template <class Function>
Function* from_driver(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

void plain() {
  float* data = zeros(kThreads);
  launch(once, {kThreads / 256, 256}, data);
  for (int step = 0; step < 10; ++step) {
    nvtxRangePushA("step");
    add(data, 64);
    add(data, 1024);
    must(cudaDeviceSynchronize());
    nvtxRangePop();
  }
  print(data);
}

// Its kernels never run outside the graph, which is updated half way and then destroyed.
void graph() {
  float* data = zeros(kThreads);
  cudaStream_t stream = new_stream();
  must(cudaDeviceSynchronize());
  cudaGraphExec_t runnable = nullptr;
  for (const int rounds : {1024, 4096}) {
    cudaGraph_t captured = nullptr;
    must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add(data, 64, stream);
    must(cudaMemsetAsync(data, 0, 64, stream));
    add(data, rounds, stream);
    must(cudaStreamEndCapture(stream, &captured));
    cudaGraphExecUpdateResultInfo outcome{};
    must(runnable == nullptr ? cudaGraphInstantiateWithFlags(&runnable, captured, 0)
                             : cudaGraphExecUpdate(runnable, captured, &outcome));
    must(cudaGraphDestroy(captured));
    for (int i = 0; i < 15; ++i) must(cudaGraphLaunch(runnable, stream));
  }
  print(data);
}

void threads() {
  std::vector<std::jthread> all;
  for (int i = 1; i <= 4; ++i) {
    all.emplace_back([i, data = zeros(kThreads)] {
      cudaStream_t stream = new_stream();
      must(cudaDeviceSynchronize());
      for (int step = 0; step < 50; ++step) add(data, 256 << i, stream);
      if (i == 4) print(data);
    });
  }
}

void waiting() {
  float* data = zeros(kThreads);
  float* flag = zeros(kThreads);
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  // Loading a kernel waits for those that run.
  cudaFuncAttributes loaded{};
  must(cudaFuncGetAttributes(&loaded, reinterpret_cast<const void*>(chain)));
  must(cudaDeviceSynchronize());
  launch(nccl_wait, {1, 1, 0, first}, static_cast<volatile float*>(flag));
  add(flag, 64, second);
  must(cudaDeviceSynchronize());
  for (int step = 0; step < 10; ++step) add(data, 64, second);
  print(data);
}

void polling() {
  float* data = zeros(kThreads);
  void* flag = nullptr;
  must(cudaHostAlloc(&flag, sizeof(float), cudaHostAllocMapped));
  *static_cast<volatile float*>(flag) = 0;
  launch(poll_host, {1, 1}, static_cast<volatile float*>(flag));
  *static_cast<volatile float*>(flag) = 1;
  for (int step = 0; step < 10; ++step) add(data, 64);
  print(data);
}

void managed() {
  void* memory = nullptr;
  must(cudaMallocManaged(&memory, kThreads * sizeof(float), cudaMemAttachGlobal));
  for (int step = 0; step < 5; ++step) {
    std::memset(memory, 0, kThreads * sizeof(float));
    add(static_cast<float*>(memory), 64);
    must(cudaDeviceSynchronize());
  }
  print(static_cast<float*>(memory));
}

// As an autotuner does. Each round's kernel can get the address of the last one's.
void reloading() {
  float* data = zeros(kThreads);
  for (int round = 0; round < 8; ++round) {
    const std::string code =
        ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry trial" +
        std::to_string(round) + "() { ret; }";
    CUmodule module = nullptr;
    CUfunction trial = nullptr;
    must(static_cast<cudaError_t>(
        from_driver<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module, code.c_str())));
    from_driver<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(
        &trial, module, ("trial" + std::to_string(round)).c_str());
    for (int i = 0; i < 6; ++i) {
      from_driver<decltype(cuLaunchKernel)>("cuLaunchKernel")(trial, 1, 1, 1, 32, 1, 1, 0, nullptr,
                                                              nullptr, nullptr);
    }
    must(cudaDeviceSynchronize());
    from_driver<decltype(cuModuleUnload)>("cuModuleUnload")(module);
  }
  for (int step = 0; step < 10; ++step) add(data, 64);
  print(data);
}

// Each request takes at least a millisecond. The hundredth is marked in both ways.
void server() {
  float* data = zeros(kThreads);
  for (int request = 1;; ++request) {
    if (request == 100) cudaProfilerStart();
    nvtxRangePushA(request == 100 ? "wanted" : "request");
    for (int i = 0; i < 5; ++i) add(data, 64);
    nvtxRangePop();
    if (request == 100) cudaProfilerStop();
    must(cudaDeviceSynchronize());
    usleep(1000);
  }
}

void many() {
  float* data = zeros(kThreads);
  for (int i = 0; i < 1'000'000; ++i) launch(chain, {1U + (i % 4), 32}, data, 1.0F, 1);
  must(cudaDeviceSynchronize());
  std::FILE* status = std::fopen("/proc/self/status", "r");
  for (char line[256]; std::fgets(line, sizeof line, status) != nullptr;) {
    if (std::strstr(line, "VmHWM") != nullptr) std::fputs(line, stdout);
  }
  std::fclose(status);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"plain", plain},
                       {"graph", graph},
                       {"threads", threads},
                       {"waiting", waiting},
                       {"polling", polling},
                       {"managed", managed},
                       {"reloading", reloading},
                       {"server", server},
                       {"many", many},
                       {"abort", [] { plain(), usleep(300'000), std::abort(); }},
                       {"exit", [] { plain(), usleep(300'000), _exit(0); }}});
}
