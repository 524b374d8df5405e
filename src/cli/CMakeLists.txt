# The `eigenwatch` command.
find_package(CLI11 2.1 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# It runs once, and optimising CLI11 takes longer than compiling the rest of the command.
add_library(eigenwatch_arguments OBJECT arguments.cpp arguments/learning.cpp arguments/reading.cpp)
target_compile_options(eigenwatch_arguments PRIVATE -O0)
target_compile_definitions(eigenwatch_arguments PRIVATE EIGENWATCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(eigenwatch_arguments PRIVATE
  eigenwatch_internal CLI11::CLI11 FastFloat::fast_float fmt::fmt)

# As objects, so that tests can link the same command to an emulator.
add_library(eigenwatch_command OBJECT
  ../simulate/bridges.cpp
  apply.cpp
  console.cpp
  csv.cpp
  demo.cpp
  devices.cpp
  fit.cpp
  fit_job.cpp
  fit_table.cpp
  folders.cpp
  inputs.cpp
  jobs.cpp
  lanes.cpp
  ledger/ledger.cpp
  ledger/new_rows.cpp
  ledger/recogniser.cpp
  ledger/row_hashes.cpp
  main.cpp
  manifest.cpp
  model_folder.cpp
  outputs.cpp
  provenance.cpp
  show.cpp
  staging.cpp
  timing.cpp)
target_link_libraries(eigenwatch_command PRIVATE
  eigenwatch_internal FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json TBB::tbb
  Threads::Threads)
target_sources(eigenwatch_command INTERFACE $<TARGET_OBJECTS:eigenwatch_arguments>)

add_executable(eigenwatch_cli)
set_target_properties(eigenwatch_cli PROPERTIES OUTPUT_NAME eigenwatch)
target_link_libraries(eigenwatch_cli PRIVATE eigenwatch_command eigenwatch)
