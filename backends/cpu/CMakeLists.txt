pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

rafter_add_plugin(cpu
  kernel_recipes.cpp
  openblas_recipes.cpp
  pages.cpp
  plugin.cpp
  probe_recipes.cpp
  resource_limits.cpp
  session.cpp
  team.cpp
  topology.cpp)
target_link_libraries(cpu PRIVATE PkgConfig::hwloc Threads::Threads)

rafter_define_hash(kernel_recipes.cpp RAFTER_GEMM_HASH kernel_recipes.cpp kernels/vector.h kernels/gemm.h)
rafter_define_hash(kernel_recipes.cpp RAFTER_LEVEL1_HASH
  kernel_recipes.cpp kernels/vector.h kernels/loops.h kernels/level1.h)
rafter_define_hash(kernel_recipes.cpp RAFTER_ROWS_HASH
  kernel_recipes.cpp kernels/vector.h kernels/loops.h kernels/rows.h kernels/transpose.h)
rafter_define_hash(probe_recipes.cpp RAFTER_PROBES_HASH
  probe_recipes.cpp kernels/vector.h kernels/loops.h kernels/probes.h)

# The kernels, once for each instruction set. Their flags are the same in every kind of build, and
# override a -march in the user's. The compiler vectorises nothing by itself, so that each set uses
# exactly the vectors that its source asks for, and scalar none.
function(add_kernel_set isa symbol vector_bytes)
  set(options -O3 -march=x86-64 -mtune=generic -ffp-contract=fast -fno-tree-vectorize
              -fno-tree-slp-vectorize -fno-math-errno -falign-loops=64 -fno-stack-protector -fno-sanitize=all ${ARGN})
  list(JOIN options " " text)
  add_library(cpu_${isa} OBJECT kernels/kernel_set.cpp)
  target_compile_options(cpu_${isa} PRIVATE ${options})
  target_compile_definitions(cpu_${isa} PRIVATE
    RAFTER_ISA="${isa}" RAFTER_KERNEL_SET=${symbol} RAFTER_VECTOR_BYTES=${vector_bytes}
    RAFTER_OPTIONS="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${text}")
  target_link_libraries(cpu PRIVATE cpu_${isa})
endfunction()

add_kernel_set(scalar kScalar 0)
add_kernel_set(sse2 kSse2 16)
add_kernel_set(avx2 kAvx2 32 -mavx2 -mfma)
add_kernel_set(avx512 kAvx512 64 -mavx512f -mfma)
