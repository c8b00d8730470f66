cmake_minimum_required(VERSION 3.25)
project(priorgraph VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Cell-type annotation and drug response from single-cell RNA-seq")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(PRIORGRAPH_TESTS "Build the tests" ON)
option(PRIORGRAPH_CUDA "Build the CUDA back end if the toolkit and NCCL are installed" ON)

include(GNUInstallDirs)
# Where programs look for the CUDA module: beside themselves, or in the installed library folder.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(APPEND CMAKE_BUILD_RPATH $ORIGIN)
list(APPEND CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/${bin_to_lib})
# An installed program then needs no loaded module or active environment.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)
include(cmake/Sanitizers.cmake)

# A module includes only those above it.
foreach(module parallel compute io features priors graph learn markers annotate drug evaluate
               report simulate cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${module}/CMakeLists.txt)
    add_subdirectory(src/${module})
  endif()
endforeach()
include(cmake/Install.cmake)

if(PRIORGRAPH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
