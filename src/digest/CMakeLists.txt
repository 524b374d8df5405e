# Learning from a stream in parts, as part of the numerical core.
target_sources(eigenwatch_core PRIVATE digest.cpp)
