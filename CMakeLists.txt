cmake_minimum_required(VERSION 3.25)
project(eigenwatch VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Finds early damage in fleets of sensor streams")

option(EIGENWATCH_CUDA "Build the CUDA backend where there is a toolkit" ON)
option(EIGENWATCH_PYTHON "Build the Python package" OFF)
option(EIGENWATCH_TESTS "Build the tests and examples" OFF)
option(EIGENWATCH_BENCHMARKS "Build the benchmarks" OFF)
option(EIGENWATCH_STRICT "Fail on warnings, and on register spills in CUDA kernels" OFF)
option(EIGENWATCH_CCACHE "Share compiled files among checkouts, and with pip's builds" OFF)
set(EIGENWATCH_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

if(EIGENWATCH_CCACHE)
  find_program(EIGENWATCH_CCACHE_PROGRAM ccache REQUIRED)
  foreach(language CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER
        env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${EIGENWATCH_CCACHE_PROGRAM})
  endforeach()
endif()

# Each of these defines an object library, so that tests can link the same objects to an emulator.
add_subdirectory(src)               # eigenwatch_core
add_subdirectory(src/digest)        # More of it.
add_subdirectory(src/backend/cuda)  # eigenwatch_cuda
add_subdirectory(src/io)            # eigenwatch_io
add_subdirectory(src/report)        # eigenwatch_report

add_library(eigenwatch SHARED)
add_library(eigenwatch::eigenwatch ALIAS eigenwatch)
target_link_libraries(eigenwatch PRIVATE eigenwatch_core eigenwatch_cuda eigenwatch_io eigenwatch_report)
target_compile_features(eigenwatch PUBLIC cxx_std_20)
target_include_directories(eigenwatch PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(eigenwatch PROPERTIES
                      VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(src/cli)  # eigenwatch_cli, the `eigenwatch` command
if(EIGENWATCH_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

unset(CMAKE_CXX_COMPILER_LAUNCHER)  # No other build compiles what follows.

if(EIGENWATCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(EIGENWATCH_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
