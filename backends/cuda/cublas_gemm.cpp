#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "backends/cuda/cublas.h"
#include "backends/cuda/kernels/geometry.h"
#include "backends/cuda/padding.h"

namespace rafter::cuda {
namespace {

using plugin::blas_extent;

struct BlasType {
  const char* dtype;
  const char* roof;
  int first_capability;
  cudaDataType operand, result;
  unsigned operand_bytes, result_bytes;
  cublasComputeType_t compute;

  [[nodiscard]] bool takes_b_transposed() const { return operand_bytes == 1; }
  // Of the factors of the product and of what C held.
  [[nodiscard]] cudaDataType scale() const { return result_bytes == 2 ? CUDA_R_32F : result; }
};

constexpr std::array<BlasType, 7> kBlasTypes{{
    {"f32", "f32", 0, CUDA_R_32F, CUDA_R_32F, 4, 4, CUBLAS_COMPUTE_32F},
    {"f64", "f64", 0, CUDA_R_64F, CUDA_R_64F, 8, 8, CUBLAS_COMPUTE_64F},
    {"tf32", "tensor_tf32", 80, CUDA_R_32F, CUDA_R_32F, 4, 4, CUBLAS_COMPUTE_32F_FAST_TF32},
    {"f16", "tensor_f16", 0, CUDA_R_16F, CUDA_R_16F, 2, 2, CUBLAS_COMPUTE_32F},
    {"bf16", "tensor_bf16", 80, CUDA_R_16BF, CUDA_R_16BF, 2, 2, CUBLAS_COMPUTE_32F},
    {"fp8", "tensor_fp8", 89, CUDA_R_8F_E4M3, CUDA_R_16BF, 1, 2, CUBLAS_COMPUTE_32F},
    {"i8", "tensor_i8", 0, CUDA_R_8I, CUDA_R_32I, 1, 4, CUBLAS_COMPUTE_32I},
}};

const void* one_in(cudaDataType type) {
  static constexpr double kDouble = 1;
  static constexpr float kFloat = 1;
  static constexpr std::int32_t kInteger = 1;
  if (type == CUDA_R_64F) return &kDouble;
  return type == CUDA_R_32I ? static_cast<const void*>(&kInteger) : &kFloat;
}

struct BlasProduct {
  std::uint64_t batch, m, n, k;
  const void* a;
  const void* b;
  void* c;
  std::uint64_t b_stride = n * k;  // From one matrix to the next.
};

template <class Object, class Attribute>
void set_attribute(cublasStatus_t (*set)(Object*, Attribute, const void*, std::size_t),
                   const std::shared_ptr<Object>& object, Attribute attribute, auto value) {
  check_blas(set(object.get(), attribute, &value, sizeof value));
}

// A launch for each of the algorithms that cuBLASLt's heuristic ranks highest, if it has any.
std::vector<Launch> candidates(const BlasType& type, const BlasProduct& p) {
  // What cuBLAS's manual asks for on Hopper, which needs the most.
  constexpr std::uint64_t kWorkspaceBytes = 32 << 20;
  constexpr int kMostCandidates = 4;
  const auto layout = [&](cudaDataType element, std::uint64_t rows, std::uint64_t columns,
                          std::uint64_t stride) {
    auto made = create(lt().cublasLtMatrixLayoutCreate, lt().cublasLtMatrixLayoutDestroy, element,
                       blas_extent(rows), blas_extent(columns), blas_extent(rows));
    if (p.batch == 1) return made;
    set_attribute(lt().cublasLtMatrixLayoutSetAttribute, made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                  blas_extent(p.batch));
    set_attribute(lt().cublasLtMatrixLayoutSetAttribute, made,
                  CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
    return made;
  };
  // cuBLAS is column-major, and a row-major C = A B is a column-major C = B A.
  const bool transposed = type.takes_b_transposed();
  const auto a = layout(type.operand, p.k, p.m, p.m * p.k);
  const auto b = layout(type.operand, transposed ? p.k : p.n, transposed ? p.n : p.k, p.b_stride);
  const auto c = layout(type.result, p.n, p.m, p.m * p.n);
  const auto handle = create(lt().cublasLtCreate, lt().cublasLtDestroy);
  const auto product = create(lt().cublasLtMatmulDescCreate, lt().cublasLtMatmulDescDestroy,
                              type.compute, type.scale());
  set_attribute(lt().cublasLtMatmulDescSetAttribute, product, CUBLASLT_MATMUL_DESC_TRANSA,
                transposed ? CUBLAS_OP_T : CUBLAS_OP_N);

  const auto wishes =
      create(lt().cublasLtMatmulPreferenceCreate, lt().cublasLtMatmulPreferenceDestroy);
  set_attribute(lt().cublasLtMatmulPreferenceSetAttribute, wishes,
                CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
  // By default it may round partial sums to the output's type.
  set_attribute(lt().cublasLtMatmulPreferenceSetAttribute, wishes,
                CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  std::array<cublasLtMatmulHeuristicResult_t, kMostCandidates> choices{};
  int found = 0;
  const cublasStatus_t status = lt().cublasLtMatmulAlgoGetHeuristic(
      handle.get(), product.get(), b.get(), a.get(), c.get(), c.get(), wishes.get(),
      kMostCandidates, choices.data(), &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return {};
  check_blas(status);

  const auto workspace = std::make_shared<DeviceMemory>(kWorkspaceBytes);
  std::vector<Launch> launches;
  for (const auto& choice : std::span(choices).first(found)) {
    launches.emplace_back([=, one = one_in(type.scale())] {
      const std::uint64_t zero = 0;  // In any type.
      check_blas(lt().cublasLtMatmul(handle.get(), product.get(), one, p.b, b.get(), p.a, a.get(),
                                     &zero, p.c, c.get(), p.c, c.get(), &choice.algo,
                                     workspace->pointer(), kWorkspaceBytes, nullptr));
    });
  }
  return launches;
}

// Tries the candidates for about a millisecond each.
Launch fastest(const std::vector<Launch>& launches, Context& context) {
  constexpr double kTrialNs = 500e3;
  constexpr double kLongestNs = 20e6;
  // A later one must win by more than the noise, so that the choice seldom differs between runs.
  constexpr double kMargin = 0.97;
  if (launches.empty()) check_blas(CUBLAS_STATUS_NOT_SUPPORTED);
  // A profiler would count the trials as calls.
  if (launches.size() == 1 || std::getenv("CUDA_INJECTION64_PATH") != nullptr) return launches[0];
  context.time_ns(launches[0], 1, false);
  const double call_ns = context.time_ns(launches[0], 1, true);
  if (call_ns > kLongestNs) return launches[0];
  const auto calls = static_cast<std::uint64_t>(std::clamp(kTrialNs / call_ns, 1.0, 20.0));
  std::vector<double> times(launches.size(), std::numeric_limits<double>::max());
  for (const bool held : {false, true, true}) {
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const double time_ns = context.time_ns(launches[i], held ? calls : 1, held);
      if (held) times[i] = std::min(times[i], time_ns * (i == 0 ? kMargin : 1));
    }
  }
  return launches[std::ranges::min_element(times) - times.begin()];
}

// The 8-bit instructions need every row of the operands and of the result to start on a pack. B
// gains rows to match, from the next matrix or past the last, and their results are dropped.
Launch padded_product(const BlasType& type, const BlasProduct& p, Context& context) {
  const std::uint64_t n = round_up(p.n, kPackBytes / type.result_bytes);
  Matrix a{p.a, p.batch * p.m, p.k, round_up(p.k, kPackBytes)};
  Matrix b{p.b, p.batch * p.n, p.k, a.pitch};
  const Launch pad = pad_operands(context, a, b, n - p.n);
  BlasProduct padded{p.batch, p.m, n, a.pitch, a.data, b.data, p.c, p.n * b.pitch};
  if (n == p.n) return in_turn(pad, fastest(candidates(type, padded), context));

  const auto wide = std::make_shared<DeviceMemory>(a.rows * n * type.result_bytes);
  padded.c = wide->pointer();
  const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = wide->address(),
                           .srcPitch = n * type.result_bytes,
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = reinterpret_cast<CUdeviceptr>(p.c),
                           .dstPitch = p.n * type.result_bytes,
                           .WidthInBytes = p.n * type.result_bytes,
                           .Height = a.rows};
  return in_turn(in_turn(pad, fastest(candidates(type, padded), context)),
                 [copy, wide] { check(driver().cuMemcpy2DAsync(&copy, nullptr)); });
}

Call bind_product(const BlasType& type, bool batched, const plugin::Arguments& in,
                  Context& context) {
  const std::uint32_t first = batched ? 1 : 0;
  const BlasProduct p{batched ? in.count(0) : 1, in.count(first),       in.count(first + 1),
                      in.count(first + 2),       in.pointer(first + 3), in.pointer(first + 4),
                      in.pointer(first + 5)};
  const std::vector<Launch> direct = candidates(type, p);
  const Launch launch = direct.empty() && type.takes_b_transposed()
                            ? padded_product(type, p, context)
                            : fastest(direct, context);
  // The trials leave a result behind, which would hide a call that wrote none.
  check(driver().cuMemsetD8(reinterpret_cast<CUdeviceptr>(p.c), 0xff,
                            p.batch * p.m * p.n * type.result_bytes));
  return {.launch = launch, .loads_lazily = true};
}

}  // namespace

std::vector<Recipe> cublas_gemm_recipes(const Gpu& gpu, const std::string& revision) {
  std::vector<Recipe> recipes;
  for (const BlasType& type : kBlasTypes) {
    if (gpu.capability < type.first_capability) continue;
    const char* roof =
        type.operand == CUDA_R_64F && has_f64_tensor_cores(gpu) ? "tensor_f64" : type.roof;
    for (const bool batched : {false, true}) {
      recipes.push_back({batched ? "batched_gemm" : "gemm", type.dtype, "cuBLASLt", roof, revision,
                         std::bind_front(bind_product, type, batched)});
    }
  }
  return recipes;
}

}  // namespace rafter::cuda
