# Tests that need a machine of their own choosing, and so run only in the emulator.
set(EIGENWATCH_EMULATED_TEST_SOURCES
  ${CMAKE_CURRENT_LIST_DIR}/failures_test.cpp
  ${CMAKE_CURRENT_LIST_DIR}/iteration_test.cpp
  ${CMAKE_CURRENT_LIST_DIR}/machines_test.cpp
  ${CMAKE_CURRENT_LIST_DIR}/scheduler_test.cpp)
