# A project of its own, which uses Eigenwatch as it is installed.
cmake_minimum_required(VERSION 3.25)
project(eigenwatch_examples LANGUAGES CXX)

find_package(eigenwatch 0.1 REQUIRED)
enable_testing()

foreach(example fit_and_score damage_signature pipeline)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE eigenwatch::eigenwatch)
  add_test(NAME ${example} COMMAND ${example})
endforeach()
