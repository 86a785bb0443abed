pkg_check_modules(calling REQUIRED IMPORTED_TARGET libffi libelf)

rafter_add_plugin(library foreign_call.cpp plugin.cpp shared_object.cpp)
target_link_libraries(library PRIVATE cpu_host rafter_names PkgConfig::calling PkgConfig::xxhash)
