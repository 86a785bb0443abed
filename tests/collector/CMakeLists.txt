add_executable(marking marking.cpp)
target_link_libraries(marking PRIVATE collector_logic)

add_suite(collector_test collector_test.cpp)
target_link_libraries(collector_test PRIVATE collector_logic)
target_compile_definitions(collector_test PRIVATE RAFTER_CUBINS="${CMAKE_CURRENT_BINARY_DIR}")

# The roof probes have every kind of arithmetic.
foreach(chip 75 80 89 90a 100 120)
  foreach(name peak tensor_peak)
    set(source ${PROJECT_SOURCE_DIR}/backends/cuda/kernels/${name}.cu)
    add_custom_command(
      OUTPUT ${name}.${chip}
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -arch=sm_${chip} -cubin -I${PROJECT_SOURCE_DIR} ${source} -o ${name}.${chip}
      DEPENDS ${source}
      VERBATIM)
    list(APPEND cubins ${name}.${chip})
  endforeach()
endforeach()
add_custom_target(cubins ALL DEPENDS ${cubins})
