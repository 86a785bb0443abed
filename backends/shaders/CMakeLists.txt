# What the vulkan and wgpu plugins share.
add_library(shaders STATIC
  backend.cpp
  buffer.cpp
  kernel_recipes.cpp
  launch.cpp
  layout.cpp
  probe_recipes.cpp
  source.cpp
  user_shader.cpp
  wake.cpp)
set_target_properties(shaders PROPERTIES UNITY_BUILD ON)
target_link_libraries(shaders PUBLIC rafter_names PkgConfig::xxhash)
rafter_define_hash(source.cpp RAFTER_LAUNCH_HASH
  kernel_recipes.cpp launch.cpp probe_recipes.cpp source.cpp
  kernels/main.glsl kernels/main.wgsl kernels/names.glsl kernels/prelude.wgsl)

file(GLOB texts CONFIGURE_DEPENDS kernels/* ../wgpu/page.html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${texts})
foreach(path IN LISTS texts)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND files "{\"${name}\", R\"text(${text})text\"},\n")
endforeach()
configure_file(text_image.cpp.in text_image.cpp @ONLY)
target_sources(shaders PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/text_image.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/text_image.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
