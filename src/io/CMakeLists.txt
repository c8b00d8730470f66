find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

priorgraph_module(io PUBLIC priorgraph_compute PRIVATE HDF5::HDF5 PkgConfig::Codecs
                  ${UNISTRING_LIBRARY})
if(HDF5_VERSION VERSION_GREATER_EQUAL 2)
  set_source_files_properties(hdf5_numbers.cpp PROPERTIES COMPILE_DEFINITIONS H5Dread_chunk_vers=1)
endif()
target_include_directories(priorgraph_io SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
