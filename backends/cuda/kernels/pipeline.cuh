#pragma once

// Slices of A and B on their way to shared memory. The copies bypass the registers, and several
// slices are in flight while an earlier one is multiplied.

#include "backends/cuda/kernels/gemm.cuh"

// Copies `Size` elements, or zeros unless they exist. Before Ampere the copy is an ordinary one.
template <int Size, class T>
__device__ void copy_async(T* to, const T* from, bool exists) {
#if __CUDA_ARCH__ >= 800
  constexpr int kBytes = Size * sizeof(T);
  if constexpr (kBytes == kPackBytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(exists ? kBytes : 0));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(exists ? kBytes : 0), "n"(kBytes));
  }
#else
  store_pack(to, exists ? load_pack<T, Size>(from) : Pack<T, Size>{});
#endif
}

inline __device__ void end_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

// Waits for all but the block's last `Pending` groups of copies.
template <int Pending>
__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
  __syncthreads();
}

// What a matrix has from some element on, down and to the right.
template <class T>
struct Corner {
  const T* first;
  int pitch, rows, columns;

  __device__ void go_down(int by) {
    first += static_cast<long long>(by) * pitch;
    rows -= by;
  }
  __device__ void go_right(int by) {
    first += by;
    columns -= by;
  }
};

// The block copies a rectangle to place(row, column), in runs of `Size` elements, with `Across`
// threads side by side.
template <int Rows, int Columns, int Threads, int Size, int Across, class T>
__device__ void copy_runs(Corner<T> from, auto place) {
  constexpr int kDown = Threads / Across;
  static_assert(Rows % kDown == 0 && Columns % (Across * Size) == 0);
  const int row = threadIdx.x / Across;
  const int column = threadIdx.x % Across * Size;
  from.go_down(row);
  from.go_right(column);
#pragma unroll
  for (int i = 0; i < Rows; i += kDown, from.go_down(kDown)) {
#pragma unroll
    for (int j = 0; j < Columns; j += Across * Size)
      copy_async<Size>(place(row + i, column + j), from.first + j,
                       from.rows > 0 && j < from.columns);
  }
}

// No copy is as small as a 16-bit element, so the host aligns the rows of those.
template <int Columns, int Threads, class T, int Rows, int Pitch>
__device__ void copy_slice(const Corner<T>& from, T (&to)[Rows][Pitch]) {
  constexpr int kSize = kPackSize<T>;
  const auto place = [&](int row, int column) { return &to[row][column]; };
  if constexpr (sizeof(T) > 2) {
    if (from.pitch % kSize != 0)
      return copy_runs<Rows, Columns, Threads, 1, (Columns < 32 ? Columns : 32)>(from, place);
  }
  copy_runs<Rows, Columns, Threads, kSize, Columns / kSize>(from, place);
}

template <class T, Tiling Shape>
inline constexpr int kStageBytes = stage_bytes(Shape, sizeof(T));

// Calls multiply(stage, fetch) for each of a job's slices, once stage.fill(a, b) has brought it.
// That must call fetch(), which starts a later slice, and is best placed after its first loads.
template <class T, class Stage, Tiling Shape>
__device__ void run_pipeline(const GemmArguments& g, const Job& job, auto multiply) {
  static_assert(sizeof(Stage) <= kStageBytes<T, Shape>);
  extern __shared__ Bits dynamic_shared[];
  auto* stages = reinterpret_cast<Stage*>(dynamic_shared);
  Corner<T> a{static_cast<const T*>(g.a), g.a_pitch, g.m, g.k};
  Corner<T> b{static_cast<const T*>(g.b), g.b_pitch, g.k, g.n};
  a.go_down(job.top);
  a.go_right(job.first_slice * Shape.depth);
  b.go_down(job.first_slice * Shape.depth);
  b.go_right(job.left);

  int unfetched = job.slices;
  const auto fetch = [&](Stage& stage) {
    if (unfetched-- > 0) stage.fill(a, b);
    end_copies();
    a.go_right(Shape.depth);
    b.go_down(Shape.depth);
  };
#pragma unroll 1
  for (int i = 0; i < kPipelineStages - 1; ++i) fetch(stages[i]);
  int current = 0;
  int spare = kPipelineStages - 1;
#pragma unroll 1
  while (unfetched > 1 - kPipelineStages) {
    await_copies<kPipelineStages - 2>();
    multiply(stages[current], [&] { fetch(stages[spare]); });
    spare = current;
    current = current + 1 < kPipelineStages ? current + 1 : 0;
  }
}
