# The Python package as the build leaves it, and then as pip installs it.
if(NOT EIGENWATCH_PYTHON)
  return()
endif()
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set(pytest ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider)

add_test(NAME python COMMAND ${pytest} --ignore test_install.py
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python;EIGENWATCH_COMMAND=$<TARGET_FILE:eigenwatch_cli>")

# The library with its CUDA backend in the emulator. It has the real one's name, so once it is
# loaded, the package takes it for that.
if(TARGET eigenwatch_cuda_emulated)
  add_library(eigenwatch_emulated_library SHARED)
  target_link_libraries(eigenwatch_emulated_library PRIVATE
    eigenwatch_core eigenwatch_io eigenwatch_report eigenwatch_cuda_emulated eigenwatch_emulator)
  get_target_property(soversion eigenwatch SOVERSION)
  set_target_properties(eigenwatch_emulated_library PROPERTIES
    OUTPUT_NAME eigenwatch SOVERSION ${soversion} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set_property(TEST python APPEND PROPERTY ENVIRONMENT
               EIGENWATCH_EMULATED=$<TARGET_FILE:eigenwatch_emulated_library>)
endif()

# With this build's flags, pip's finds every file in ccache.
set(flags -DEIGENWATCH_CCACHE=${EIGENWATCH_CCACHE} -DEIGENWATCH_STRICT=${EIGENWATCH_STRICT}
          -DEIGENWATCH_CUDA=${EIGENWATCH_CUDA})
list(JOIN flags " " flags)
add_test(NAME python.install COMMAND ${pytest} test_install.py
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python.install PROPERTIES COST 1000 ENVIRONMENT
  "CMAKE_ARGS=${flags};CXX=${CMAKE_CXX_COMPILER};EIGENWATCH_COMMAND=$<TARGET_FILE:eigenwatch_cli>")
