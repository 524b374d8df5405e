# The `eigenwatch` command.
find_package(CLI11 2.1 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# As objects, so that tests can link the same command to an emulator.
add_library(eigenwatch_command OBJECT
  ../simulate/bridges.cpp
  apply.cpp
  arguments.cpp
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
  eigenwatch_internal CLI11::CLI11 FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json
  TBB::tbb Threads::Threads)

add_executable(eigenwatch_cli)
set_target_properties(eigenwatch_cli PROPERTIES OUTPUT_NAME eigenwatch)
target_link_libraries(eigenwatch_cli PRIVATE eigenwatch_command eigenwatch)

# It runs once, and optimising CLI11 takes longer than compiling the rest of the command.
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS EIGENWATCH_VERSION="${PROJECT_VERSION}")
