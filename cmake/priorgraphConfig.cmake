# find_package(priorgraph) gives the program priorgraph::priorgraph, and a library for each module,
# such as priorgraph::annotate.
enable_language(C)  # FindHDF5 needs it.
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/priorgraphTargets.cmake)
