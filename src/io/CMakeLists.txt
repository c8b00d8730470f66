find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

priorgraph_module(io PUBLIC priorgraph_compute PRIVATE HDF5::HDF5 PkgConfig::Codecs
                  ${UNISTRING_LIBRARY})
if(HDF5_VERSION VERSION_GREATER_EQUAL 2)
  target_compile_definitions(priorgraph_io PRIVATE H5Dread_chunk_vers=1)
endif()
target_include_directories(priorgraph_io SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
