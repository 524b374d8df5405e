# The `eigenwatch` command.
find_package(CLI11 2.1 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_executable(eigenwatch_cli
  ../simulate/bridges.cpp
  apply.cpp
  arguments.cpp
  console.cpp
  csv.cpp
  demo.cpp
  devices.cpp
  fit.cpp
  folders.cpp
  inputs.cpp
  jobs.cpp
  main.cpp
  model_folder.cpp
  outputs.cpp
  show.cpp)
set_target_properties(eigenwatch_cli PROPERTIES OUTPUT_NAME eigenwatch)
target_link_libraries(eigenwatch_cli PRIVATE
  eigenwatch eigenwatch_internal CLI11::CLI11 FastFloat::fast_float fmt::fmt
  nlohmann_json::nlohmann_json)

# It runs once, and optimising CLI11 takes longer than compiling the rest of the command.
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS EIGENWATCH_VERSION="${PROJECT_VERSION}")
