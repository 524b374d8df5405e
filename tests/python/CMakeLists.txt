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

# With this build's flags, pip's finds every file in ccache.
set(flags -DEIGENWATCH_CCACHE=${EIGENWATCH_CCACHE} -DEIGENWATCH_STRICT=${EIGENWATCH_STRICT}
          -DEIGENWATCH_CUDA=${EIGENWATCH_CUDA})
list(JOIN flags " " flags)
add_test(NAME python.install COMMAND ${pytest} test_install.py
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python.install PROPERTIES COST 1000 ENVIRONMENT
  "CMAKE_ARGS=${flags};CXX=${CMAKE_CXX_COMPILER};EIGENWATCH_COMMAND=$<TARGET_FILE:eigenwatch_cli>")
