find_package(benchmark REQUIRED)

add_executable(eigenwatch_benchmarks fleets.cpp workload.cpp)
target_link_libraries(eigenwatch_benchmarks PRIVATE eigenwatch eigenwatch_internal benchmark::benchmark)
if(EIGENWATCH_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_compile_definitions(eigenwatch_benchmarks PRIVATE EIGENWATCH_HAS_CUDA)
  target_link_libraries(eigenwatch_benchmarks PRIVATE CUDA::cudart_static)
endif()

add_executable(eigenwatch_skewed_fleet skewed_fleet.cpp workload.cpp)
target_link_libraries(eigenwatch_skewed_fleet PRIVATE eigenwatch eigenwatch_internal benchmark::benchmark)

add_executable(eigenwatch_read read.cpp)
target_link_libraries(eigenwatch_read PRIVATE eigenwatch eigenwatch_internal fmt::fmt)

add_executable(eigenwatch_cycles cycles.cpp workload.cpp)
target_link_libraries(eigenwatch_cycles PRIVATE eigenwatch eigenwatch_internal)
