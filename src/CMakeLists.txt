# The numerical core. It depends on no file format and on no CUDA header.
add_library(eigenwatch_core OBJECT
  core/parallel.cpp)
target_link_libraries(eigenwatch_core
  PUBLIC eigenwatch_internal fmt::fmt
  PRIVATE Boost::headers eigenwatch_lapack hwy::hwy TBB::tbb Threads::Threads)
