# Enables nvcc where it is wanted and usable. Otherwise `why_no_cuda` says why not.
set(why_no_cuda "EIGENWATCH_CUDA is off")
if(NOT EIGENWATCH_CUDA)
  return()
endif()

find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::cudart_static)
  set(why_no_cuda "no CUDA 13 toolkit was found")
  return()
endif()

find_file(EIGENWATCH_CUBLAS_HEADER cublas_v2.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_file(EIGENWATCH_CUSOLVER_HEADER cusolverDn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_file(EIGENWATCH_NVTX_HEADER nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NOT (EIGENWATCH_CUBLAS_HEADER AND EIGENWATCH_CUSOLVER_HEADER AND EIGENWATCH_NVTX_HEADER))
  set(why_no_cuda "the CUDA toolkit lacks the headers of cuBLAS, cuSOLVER or NVTX")
  return()
endif()

# A toolkit that is off the PATH still counts; one that rejects the host compiler does not.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  set(why_no_cuda "nvcc does not work with this host compiler")
  return()
endif()

# Machine code for Ampere, Ada and Hopper, and PTX for what follows.
if(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "CUDA architectures, from 80 on")
endif()
enable_language(CUDA)

# CMake 3.25.1 knows no flag for C++20 with nvcc, and would silently pass none.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # CUDA::cudart_static is linked by name.
set(why_no_cuda "")
