find_package(nlohmann_json REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

rafter_add_plugin(wgpu browser.cpp page.cpp plugin.cpp web.cpp webgpu_device.cpp wgsl.cpp wgsl_module.cpp)
target_link_libraries(wgpu PRIVATE
  shaders vulkan_instance nlohmann_json::nlohmann_json PkgConfig::httplib Threads::Threads)
target_link_options(wgpu PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)

# packaging/fetch-wgpu puts it here. The glob makes the build notice when it has.
file(GLOB header CONFIGURE_DEPENDS ${PROJECT_BINARY_DIR}/runtimes/include/wgpu.h)
if(header)
  target_sources(wgpu PRIVATE native.cpp runtime.cpp)
  target_include_directories(wgpu SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/runtimes/include)
  target_compile_definitions(wgpu PRIVATE RAFTER_HAS_WGPU)
else()
  message(STATUS "Not building the wgpu and metal backends, which need wgpu-native: ./dev runtimes")
endif()
