# These use only the real runtime's API, so the same objects run on a GPU and in the emulator.
find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND)
  return()
endif()

add_library(eigenwatch_cuda_tests OBJECT
            every_step.cpp fixture.cpp ica_batch_test.cpp input_test.cpp steps_test.cpp)
target_link_libraries(eigenwatch_cuda_tests PUBLIC eigenwatch_testing)
target_include_directories(eigenwatch_cuda_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
