rafter_add_plugin(cuda
  context.cpp
  cublas_recipes.cpp
  driver.cpp
  gpu.cpp
  kernel_recipes.cpp
  management.cpp
  plugin.cpp
  probe_recipes.cpp
  session.cpp)
target_include_directories(cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(cuda PRIVATE RAFTER_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
rafter_define_hash(kernel_recipes.cpp RAFTER_LAUNCH_HASH kernel_recipes.cpp)
rafter_define_hash(probe_recipes.cpp RAFTER_LAUNCH_HASH probe_recipes.cpp)

# Machine code for each family of chips that the toolkit knows, and PTX for those that come later.
set(architectures 75 80 89 90a)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 100 120)
endif()
set(nvcc_options -std=c++20 -O3 -gencode=arch=compute_90,code=compute_90)
foreach(architecture IN LISTS architectures)
  list(APPEND nvcc_options -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
string(JOIN " " options nvcc ${CUDAToolkit_VERSION} ${nvcc_options})

function(embed_kernels name symbol)
  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}_image.cpp)
  set(sources kernels/${name}.cu kernels/device.cuh kernels/geometry.h ../support/operands.h)
  add_custom_command(
    OUTPUT ${fatbin}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${nvcc_options} $<$<BOOL:${RAFTER_WERROR}>:-Werror=all-warnings>
            -I${PROJECT_SOURCE_DIR} -fatbin ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${name}.cu -o ${fatbin}
    DEPENDS ${sources}
    COMMAND_EXPAND_LISTS VERBATIM)
  configure_file(image.cpp.in ${image} @ONLY)
  target_sources(cuda PRIVATE ${image} ${fatbin})
  set_source_files_properties(${image} PROPERTIES OBJECT_DEPENDS ${fatbin})
  rafter_define_hash(${image} RAFTER_SOURCE_HASH ${sources})
endfunction()

embed_kernels(gemm kGemmImage)
embed_kernels(level1 kLevel1Image)
embed_kernels(peak kPeakImage)
embed_kernels(rows kRowsImage)
embed_kernels(stream kStreamImage)
embed_kernels(tensor_peak kTensorPeakImage)
embed_kernels(tiles kTilesImage)
embed_kernels(timing kTimingImage)
