# PTX runs on any GPU, and takes least time to build.
function(add_gpu_program name source)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -arch=compute_75 -code=compute_75 ${ARGN}
            -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/programs/${source} -o ${program}
    DEPENDS programs/${source} programs/scenario.cuh
    VERBATIM)
  add_custom_target(build_${name} ALL DEPENDS ${program})
endfunction()
add_gpu_program(advice_cases advice_cases.cu -lineinfo)
add_gpu_program(advice_cases_debug advice_cases.cu -G)
add_gpu_program(habits habits.cu)

add_suite(gpu_test gpu_test.cpp own_kernel_test.cpp)
target_link_libraries(gpu_test PRIVATE cuda_compiler)
