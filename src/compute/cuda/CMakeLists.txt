# The CUDA back end: a module that open_device loads at run time.
find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV NCCL_HOME
            PATH_SUFFIXES include)
  find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR} ENV NCCL_HOME PATH_SUFFIXES lib)
endif()
if(NOT (CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND NCCL_INCLUDE_DIR AND NCCL_LIBRARY))
  message(STATUS "No CUDA 12 or later with NCCL: building for the CPU only")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "GPUs to compile for")
endif()
enable_language(CUDA)
# CMake learnt nvcc's flag for C++20 in 3.25.2; Debian 12 has 3.25.1.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(${PROJECT_SOURCE_DIR}/include)

file(GLOB kernel_sources CONFIGURE_DEPENDS *.cu)
add_library(priorgraph_cuda_kernels OBJECT ${kernel_sources})
# clang-tidy cannot read nvcc's command lines.
set_target_properties(priorgraph_cuda_kernels PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
# A kernel that calls a host function would otherwise compile with a mere warning. Warning 554
# is about View<const T> converting to itself.
target_compile_options(priorgraph_cuda_kernels PRIVATE --Werror=cross-execution-space-call
                                                       --diag-suppress=554)

# See series.hpp.
set_source_files_properties(normalise.cu PROPERTIES COMPILE_OPTIONS --fmad=false)

file(GLOB host_sources CONFIGURE_DEPENDS *.cpp)
add_library(priorgraph_cuda MODULE ${host_sources} $<TARGET_OBJECTS:priorgraph_cuda_kernels>)
set_target_properties(priorgraph_cuda PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(priorgraph_cuda SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
target_compile_options(priorgraph_cuda PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(priorgraph_cuda PRIVATE MPI::MPI_CXX CUDA::cudart_static CUDA::cublas
                                              ${NCCL_LIBRARY})
target_link_options(priorgraph_cuda PRIVATE LINKER:--no-undefined)
