add_library(rafter_ui STATIC
  banner.cpp
  chart_view.cpp
  code_page.cpp
  details_panel.cpp
  document.cpp
  draw_list_item.cpp
  history_panel.cpp
  main_window.cpp
  output_view.cpp
  parameter_editor.cpp
  plane_view.cpp
  report_table.cpp
  results_page.cpp
  runner.cpp
  table_model.cpp
  target_panel.cpp
  timeline_view.cpp
  welcome_page.cpp)
# Most of the time to compile one of these files is in Qt's headers.
set_target_properties(rafter_ui PROPERTIES AUTOMOC ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 9)
target_link_libraries(rafter_ui PUBLIC rafter_core Qt6::Widgets Qt6::Charts)
