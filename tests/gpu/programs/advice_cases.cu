// A scenario for each rule of advice, under the rule's name. With a second argument, it does the
// same work in the way that the rule asks for.

#include <vector>

#include "tests/gpu/programs/scenario.cuh"

namespace {

constexpr int kThreads = 1 << 22;
constexpr int kRounds = 40;
const Geometry kFull{kThreads / 256, 256};

bool mended = false;

void repeat(const auto& step, int rounds = kRounds) {
  for (int i = 0; i < rounds; ++i) step();
}

void chains(const Geometry& on, int rounds) {
  float* data = zeros(kThreads);
  repeat([&] { launch(chain, on, data, 1.0F, rounds); });
}

}  // namespace

extern "C" __global__ void strided(float* data, int stride) { data[thread_index() * stride] += 1; }

extern "C" __global__ void branching(float* data, int group) {
  float value = data[thread_index()];
  // Only a part of each warp, or of the warps, goes round the loop.
  const int rounds = threadIdx.x / group % 8 == 0 ? 2048 : 0;
#pragma unroll 4
  for (int i = 0; i < rounds; ++i) value = (value * value) + 1;
  data[thread_index()] = value;
}

template <bool Indexed>
__global__ void histogram(float* data, int rounds) {
  float bins[64] = {};
  const int start = thread_index() + static_cast<int>(data[thread_index()]);
  for (int i = 0; i < rounds; ++i) bins[Indexed ? (start + (i * 7)) % 64 : 0] += 1;
  data[thread_index()] = bins[Indexed ? start % 64 : 0] * 0;
}

extern "C" __global__ void banks(float* data, int stride) {
  __shared__ volatile float tile[32 * 33];
  float sum = 0;
  for (int i = 0; i < 64; ++i) {
    tile[(threadIdx.x % 32 * stride) + (i % 32)] = sum;
    sum += tile[(threadIdx.x % 32 * stride) + ((i + 1) % 32)];
  }
  data[thread_index()] = sum;
}

extern "C" __global__ void product(const float* a, float* c, int side) {
  const int row = thread_index() / side;
  const int column = thread_index() % side;
  float sum = 0;
  for (int k = 0; k < side; ++k) sum += a[(row * side) + k] * a[(k * side) + column];
  c[thread_index()] = sum;
}

namespace {

void allocation() {
  float* kept = zeros(kThreads);
  repeat([&] {
    void* data = kept;
    if (!mended) must(cudaMalloc(&data, 64ULL * kThreads));
    launch(chain, kFull, static_cast<float*>(data), 1.0F, 256);
    if (!mended) must(cudaFree(data));
  });
}

void transfers() {
  float* data = zeros(kThreads);
  const std::vector<float> host(kThreads);
  repeat([&] {
    if (!mended)
      must(cudaMemcpy(data, host.data(), kThreads * sizeof(float), cudaMemcpyHostToDevice));
    launch(chain, kFull, data, 1.0F, 256);
  });
}

void launch_gaps() {
  float* data = zeros(kThreads);
  repeat([&] { launch(chain, mended ? kFull : Geometry{256, 32}, data, 1.0F, mended ? 1024 : 1); },
         2000);
}

void synchronisation() {
  float* data = zeros(kThreads);
  repeat(
      [&] {
        launch(chain, kFull, data, 1.0F, 96);
        if (!mended) must(cudaDeviceSynchronize());
      },
      500);
}

void spills() {
  float* data = zeros(kThreads);
  repeat([&] { launch(mended ? histogram<false> : histogram<true>, kFull, data, 64); });
}

void memory_bound() {
  float* data = zeros(16ULL * kThreads);
  repeat([&] { launch(chain, {16 * kThreads / 256, 256}, data, 1.0F, mended ? 1024 : 1); });
}

void with_step(void (*kernel)(float*, int), int step) {
  float* data = zeros(16ULL * kThreads);
  repeat([&] { launch(kernel, kFull, data, step); });
}

void tensor_cores() {
  if (mended) return chains(kFull, 1024);
  const float* a = zeros(kThreads);
  float* c = zeros(kThreads);
  repeat([&] { launch(product, kFull, a, c, 2048); }, 10);
}

}  // namespace

int main(int argc, char** argv) {
  mended = argc > 2;
  return run_scenario(argc, argv,
                      {{"allocation", allocation},
                       {"transfers", transfers},
                       {"launch_gaps", launch_gaps},
                       {"synchronisation", synchronisation},
                       {"cold_start", [] { chains(kFull, mended ? 250'000 : 16); }},
                       {"small_grid", [] { chains(mended ? kFull : Geometry{4, 256}, 8192); }},
                       {"block_size", [] { chains({16384, mended ? 64U : 40U}, 1024); }},
                       {"low_occupancy", [] { chains({32768, 64, mended ? 0U : 48U << 10}, 256); }},
                       {"spills", spills},
                       {"memory_bound", memory_bound},
                       {"uncoalesced", [] { with_step(strided, mended ? 1 : 16); }},
                       {"divergent", [] { with_step(branching, mended ? 32 : 1); }},
                       {"bank_conflicts", [] { with_step(banks, mended ? 33 : 32); }},
                       {"tensor_cores", tensor_cores},
                       {"debug_build", [] { chains(kFull, 64); }}});
}
