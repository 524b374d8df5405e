include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)

if(why_no_cuda)
  message(STATUS "Building without the CUDA backend: ${why_no_cuda}")
  set(EIGENWATCH_HAS_CUDA OFF CACHE INTERNAL "Whether the real CUDA backend is built")
  add_library(eigenwatch_cuda OBJECT absent.cpp)
  target_link_libraries(eigenwatch_cuda PRIVATE eigenwatch_internal)
  return()
endif()

message(STATUS "Building the CUDA backend for ${CMAKE_CUDA_ARCHITECTURES}")
set(EIGENWATCH_HAS_CUDA ON CACHE INTERNAL "Whether the real CUDA backend is built")
include(sources.cmake)

# nvcc spends seconds on the standard headers in every file, so our own kernels compile as one.
# Thrust's stay apart: their use of registers is not ours to police.
set(own_kernels ${EIGENWATCH_CUDA_KERNEL_SOURCES})
list(REMOVE_ITEM own_kernels ${EIGENWATCH_CUDA_THRUST_SOURCE})
list(TRANSFORM own_kernels REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" own_kernels ${own_kernels})
set(joined_kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu)
file(CONFIGURE OUTPUT ${joined_kernels} CONTENT "${own_kernels}")
if(EIGENWATCH_STRICT)
  set_source_files_properties(${joined_kernels} PROPERTIES COMPILE_OPTIONS
    "-Werror=all-warnings;-Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error")
endif()

add_library(eigenwatch_cuda OBJECT ${EIGENWATCH_CUDA_HOST_SOURCES} library_symbol.cpp
                                   ${joined_kernels} ${EIGENWATCH_CUDA_THRUST_SOURCE})
target_link_libraries(eigenwatch_cuda PRIVATE eigenwatch_internal CUDA::cudart_static
                                              ${CMAKE_DL_LIBS})
# Kernels call constexpr functions that they share with the host.
target_compile_options(eigenwatch_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
