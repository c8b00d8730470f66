# Where LAPACKE is no library of its own, it is part of OpenBLAS.
find_library(LAPACKE_LIBRARY NAMES lapacke openblas HINTS ${OpenBLAS_LIBDIR} REQUIRED)
priorgraph_module(compute PUBLIC priorgraph_parallel
                  PRIVATE PkgConfig::OpenBLAS ${LAPACKE_LIBRARY} PkgConfig::Highway ${CMAKE_DL_LIBS})

file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
target_sources(priorgraph_compute PRIVATE ${cpu_sources})
target_include_directories(priorgraph_compute PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# The kernels keep vectors in arrays, which the sizeless SVE and RVV types do not allow.
target_compile_definitions(priorgraph_compute PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# Lets the compiler vectorise sums and exp. No row kernel sees a NaN or an infinity.
set_source_files_properties(cpu/row_kernels.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffast-math")
# These give the same bits on every processor, and on a GPU.
set_source_files_properties(cpu/normalise.cpp cpu/pruned_product.cpp
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

if(PRIORGRAPH_CUDA)
  add_subdirectory(cuda)
endif()
