find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
pkg_check_modules(packing REQUIRED IMPORTED_TARGET libzstd nettle)

# What plugins use too, to read a user's file and to name what is in it.
add_library(rafter_names STATIC formats/files.cpp model/kernel_name.cpp model/spelling.cpp model/units.cpp)
set_target_properties(rafter_names PROPERTIES UNITY_BUILD ON)
target_link_libraries(rafter_names PUBLIC fmt::fmt)

add_library(rafter_core STATIC
  analysis/advice.cpp
  analysis/comparison.cpp
  analysis/counters.cpp
  analysis/kernel_advice.cpp
  analysis/occupancy.cpp
  analysis/phases.cpp
  analysis/roofline.cpp
  analysis/scaling.cpp
  analysis/stretches.cpp
  analysis/summary.cpp
  analysis/sweeps.cpp
  analysis/timeline_advice.cpp
  chart/axis.cpp
  chart/curve_chart.cpp
  chart/draw_list.cpp
  chart/frame.cpp
  chart/labels.cpp
  chart/roof_choice.cpp
  chart/roofline_chart.cpp
  chart/selection.cpp
  chart/timeline_chart.cpp
  formats/google_benchmark/benchmark_reader.cpp
  formats/ptx/opcodes.cpp
  formats/ptx/ptx_json.cpp
  formats/ptx/ptx_reader.cpp
  formats/rafter_report/fields.cpp
  formats/rafter_report/machine_json.cpp
  formats/rafter_report/report_json.cpp
  formats/rafter_report/timeline_json.cpp
  formats/recording/grouping.cpp
  formats/recording/kernels.cpp
  formats/recording/recording.cpp
  formats/recording/spool_reader.cpp
  history/history.cpp
  history/schema.cpp
  kernels/block_formats.cpp
  kernels/catalogue.cpp
  kernels/dtype.cpp
  kernels/input.cpp
  kernels/operation.cpp
  kernels/probes.cpp
  kernels/problems.cpp
  measure/backend.cpp
  measure/contention.cpp
  measure/entry_measurement.cpp
  measure/plateaus.cpp
  measure/probe.cpp
  measure/roof_measurement.cpp
  measure/sampler.cpp
  measure/session.cpp
  measure/statistics.cpp
  measure/user_call.cpp
  measure/verification.cpp
  measure/workload.cpp
  model/expression.cpp
  model/quantity.cpp
  model/report.cpp
  model/shell_words.cpp
  model/timeline.cpp
  run/channel.cpp
  run/client.cpp
  run/explain.cpp
  run/messages.cpp
  run/process.cpp
  run/worker/backends.cpp
  run/worker/child.cpp
  run/worker/cpu_profile.cpp
  run/worker/device_lock.cpp
  run/worker/entry_counting.cpp
  run/worker/entry_plan.cpp
  run/worker/execution.cpp
  run/worker/forecast.cpp
  run/worker/plan.cpp
  run/worker/plugin_library.cpp
  run/worker/program_process.cpp
  run/worker/program_profile.cpp
  run/worker/recording_folder.cpp
  run/worker/roof_cache.cpp
  run/worker/seat.cpp
  run/worker/suite_run.cpp
  run/worker/supervisor.cpp
  tables/details.cpp
  tables/function_details.cpp
  tables/kernel_details.cpp
  tables/listings.cpp
  tables/program_tables.cpp
  tables/ptx_tables.cpp
  tables/report_tables.cpp
  tables/table.cpp
  targets/arguments.cpp
  targets/command_words.cpp
  targets/deeper.cpp
  targets/parameters.cpp
  targets/request.cpp
  targets/user_code.cpp
  targets/user_request.cpp)
# Most of the time to compile or lint a file goes on library headers, so each folder is one unit.
set_target_properties(rafter_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
get_target_property(sources rafter_core SOURCES)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  string(REGEX REPLACE "formats/(rafter_report|google_benchmark|ptx)" formats folder ${folder})
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_compile_definitions(rafter_core PUBLIC
  RAFTER_VERSION="${PROJECT_VERSION}" RAFTER_PLUGIN_DIR="${RAFTER_PLUGIN_DIR}")
target_link_libraries(rafter_core
  PUBLIC rafter_names PkgConfig::xxhash
  PRIVATE cpu_collector nlohmann_json::nlohmann_json SQLiteCpp SQLite::SQLite3 PkgConfig::packing
          ${CMAKE_DL_LIBS})
