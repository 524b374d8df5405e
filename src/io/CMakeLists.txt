# Readers and model files.
find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_path(EIGENWATCH_XXHASH_INCLUDE xxhash.h REQUIRED)

add_library(eigenwatch_io OBJECT
  columns.cpp
  hash.cpp
  input_file.cpp
  model_file.cpp
  npy.cpp
  npy_header.cpp
  parts.cpp
  recording.cpp
  safetensors.cpp
  staged_file.cpp
  stamps.cpp
  strings.cpp
  text/cells.cpp
  text/dialect.cpp
  text/layout.cpp
  text/open_line.cpp
  text/reader.cpp
  text/row_index.cpp
  text/sample.cpp
  text/survey.cpp
  text/table.cpp)
target_include_directories(eigenwatch_io SYSTEM PRIVATE ${EIGENWATCH_XXHASH_INCLUDE})
target_link_libraries(eigenwatch_io
  PUBLIC eigenwatch_internal fmt::fmt
  PRIVATE FastFloat::fast_float nlohmann_json::nlohmann_json)
