function(rafter_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES
    UNITY_BUILD ON PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${RAFTER_PLUGIN_DIR})
  target_link_libraries(${name} PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
endfunction()

# Gives `source` a macro with the hash of the files that follow, which kernel revisions come from.
function(rafter_define_hash source macro)
  foreach(path IN LISTS ARGN)
    file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/${path} hash)
    string(APPEND hashes ${hash})
  endforeach()
  string(SHA256 hash ${hashes})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${hash}")
endfunction()

add_subdirectory(cpu)
add_subdirectory(library)
add_dependencies(product cpu library)

add_subdirectory(wasm)
add_dependencies(product wasm)

add_subdirectory(shaders)
add_subdirectory(vulkan)
add_subdirectory(wgpu)
add_dependencies(product vulkan wgpu)

if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  add_subdirectory(cuda)
  add_dependencies(product cuda)
else()
  message(STATUS "Not building the cuda plugin, which needs the CUDA Toolkit 12.0 or later")
endif()
