pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

# All that runs kernels on the host's CPU, which the wasm plugin shares.
add_library(cpu_host STATIC
  host.cpp
  kernel_recipes.cpp
  pages.cpp
  probe_recipes.cpp
  processor.cpp
  resource_limits.cpp
  session.cpp
  team.cpp
  topology.cpp)
set_target_properties(cpu_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(cpu_host PRIVATE fmt::fmt PkgConfig::hwloc Threads::Threads)

rafter_add_plugin(cpu
  openblas_recipes.cpp
  plugin.cpp)
add_library(cpu_kernel_sets INTERFACE)
target_link_libraries(cpu PRIVATE cpu_host cpu_kernel_sets)

set(loops kernels/vector.h kernels/loops.h)
rafter_define_hash(kernel_recipes.cpp RAFTER_GEMM_HASH kernel_recipes.cpp ${loops} kernels/gemm.h)
rafter_define_hash(kernel_recipes.cpp RAFTER_LEVEL1_HASH
  kernel_recipes.cpp ${loops} kernels/output.h kernels/level1.h)
rafter_define_hash(kernel_recipes.cpp RAFTER_ROWS_HASH
  kernel_recipes.cpp ${loops} kernels/output.h kernels/rows.h kernels/transpose.h)
rafter_define_hash(probe_recipes.cpp RAFTER_PROBES_HASH probe_recipes.cpp ${loops} kernels/probes.h)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(x86 ON)
  set(baseline -march=x86-64)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(baseline -march=armv8-a)
else()
  message(FATAL_ERROR "Rafter runs on x86_64 and aarch64, and this is ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# The kernels, once for each instruction set. Their flags are the same in every kind of build, and
# override a -march in the user's. The compiler vectorises nothing by itself, so that each set uses
# exactly the vectors that its source asks for, and scalar none. Nor does it turn a loop into memcpy.
function(compile_kernels target source isa symbol vector_bytes)
  set(options -O3 ${baseline} -mtune=generic -ffp-contract=fast -fno-tree-vectorize
              -fno-tree-slp-vectorize -fno-math-errno -falign-loops=64 -fno-exceptions -fno-builtin
              -fno-stack-protector -fno-sanitize=all ${ARGN})
  list(JOIN options " " text)
  add_library(${target} OBJECT ${source})
  target_compile_options(${target} PRIVATE ${options})
  target_compile_definitions(${target} PRIVATE
    RAFTER_ISA="${isa}" RAFTER_KERNEL_SET=${symbol} RAFTER_VECTOR_BYTES=${vector_bytes}
    RAFTER_OPTIONS="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${text}")
  target_link_libraries(cpu_kernel_sets INTERFACE ${target} $<TARGET_OBJECTS:${target}>)
endfunction()
function(add_kernel_set isa)
  compile_kernels(cpu_${isa} kernels/kernel_set.cpp ${ARGV})
endfunction()

add_kernel_set(scalar kScalar 0)
if(x86)
  add_kernel_set(sse2 kSse2 16)
  add_kernel_set(avx2 kAvx2 32 -mavx2 -mfma -mf16c)
  add_kernel_set(avx512 kAvx512 64 -mavx512f -mfma)
else()
  add_kernel_set(neon kNeon 16)
endif()

include(quant/quant.cmake)
