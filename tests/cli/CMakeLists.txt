# The built command, checked against NumPy.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_test(NAME cli
  COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES ENVIRONMENT EIGENWATCH_COMMAND=$<TARGET_FILE:eigenwatch_cli>)
