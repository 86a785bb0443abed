# The loader is found at run time, so only its headers are used.
find_package(Vulkan REQUIRED)
# Debian 12's shaderc leaves glslang and SPIRV-Tools to whoever links it, and glslang's own package
# files name things that are not installed. Which of its parts exist depends on its version.
foreach(part shaderc_combined glslang SPIRV SPIRV-Tools-opt SPIRV-Tools)
  find_library(${part}_LIBRARY ${part} REQUIRED)
  list(APPEND compiler ${${part}_LIBRARY})
endforeach()
foreach(part MachineIndependent GenericCodeGen OSDependent OGLCompiler)
  find_library(${part}_LIBRARY ${part})
  if(${part}_LIBRARY)
    list(APPEND compiler ${${part}_LIBRARY})
  endif()
endforeach()
pkg_check_modules(spirv_cross REQUIRED IMPORTED_TARGET spirv-cross-c-shared)

# The wgpu plugin asks Vulkan for what WebGPU does not tell about a device.
add_library(vulkan_instance STATIC instance.cpp)
target_link_libraries(vulkan_instance PUBLIC fmt::fmt Vulkan::Headers)

rafter_add_plugin(vulkan context.cpp device.cpp glsl.cpp module.cpp pipeline.cpp plugin.cpp spirv.cpp)
target_link_libraries(vulkan PRIVATE shaders vulkan_instance PkgConfig::spirv_cross
  "$<LINK_GROUP:RESCAN,${compiler}>")
# Drivers and layers have their own copies of these libraries.
target_link_options(vulkan PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
