add_executable(eigenwatch_io_tests binary_test.cpp framing_test.cpp text_test.cpp time_test.cpp)
target_link_libraries(eigenwatch_io_tests PRIVATE
  eigenwatch eigenwatch_testing fmt::fmt GTest::gtest_main rapidcheck)

add_test(NAME io COMMAND eigenwatch_io_tests)
set_tests_properties(io PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
