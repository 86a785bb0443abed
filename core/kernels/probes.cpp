#include "core/kernels/probes.h"

#include "core/kernels/problems.h"

namespace rafter {

Problem peak_problem(std::uint64_t rounds, double operations) {
  return {.scalars = {static_cast<std::int64_t>(rounds)},
          .buffers = {{DType::f64, 1, Fill::zero}},
          .flops = operations,
          .reference = [operations](auto, auto) { return Expected{operations}; }};
}

std::optional<Pattern> probe_pattern(std::string_view op) {
  constexpr std::string_view kPrefix = "probe_";
  if (!op.starts_with(kPrefix)) return std::nullopt;
  return from_name<Pattern>(op.substr(kPrefix.size()));
}

std::uint64_t array_count(Pattern pattern) {
  if (pattern == Pattern::triad) return 3;
  return pattern == Pattern::copy ? 2 : 1;
}

Problem stream_problem(Pattern pattern, const Slabs& slabs, std::uint64_t passes) {
  const std::uint64_t n = slabs.elements * slabs.count;
  Problem problem = problems::triad({n}, DType::f32);
  const double s = std::get<double>(problem.scalars.back());
  const BufferSpec source{DType::f32, n, Fill::random};
  switch (pattern) {
    case Pattern::read:
      problem.buffers = {source, {DType::f64, 1, Fill::zero}};
      problem.tolerance = reduction_tolerance(DType::f32, n * passes);
      problem.reference = problems::reduce_sum({n}, DType::f32).reference;
      break;
    case Pattern::copy:
      problem.buffers = {source, {DType::f32, n, Fill::poison}};
      problem.reference = [](auto in, std::uint64_t i) { return Expected{in[0][i]}; };
      break;
    case Pattern::triad:
      break;
    case Pattern::update:
      problem.buffers = {source};
      problem.tolerance *= static_cast<double>(passes);
      problem.reference = [sum = s * static_cast<double>(passes)](auto in, std::uint64_t i) {
        return Expected{in[0][i] + sum};
      };
      break;
  }
  const std::uint64_t accesses = pattern == Pattern::update ? 2 : array_count(pattern);
  problem.bytes = static_cast<double>(accesses * n * sizeof(float) * passes);
  problem.scalars = {static_cast<std::int64_t>(slabs.elements),
                     static_cast<std::int64_t>(slabs.count), static_cast<std::int64_t>(slabs.pitch),
                     static_cast<std::int64_t>(passes), s};
  return problem;
}

}  // namespace rafter
