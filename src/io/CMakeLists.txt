set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.5 REQUIRED COMPONENTS C GLOBAL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "HDF5 in ${HDF5_INCLUDE_DIRS} was built without MPI; set HDF5_ROOT")
endif()
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET GLOBAL libdeflate libisal liblzf libxxhash)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

priorgraph_module(io PUBLIC priorgraph_compute PRIVATE HDF5::HDF5 PkgConfig::Codecs
                  ${UNISTRING_LIBRARY})
target_include_directories(priorgraph_io SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
