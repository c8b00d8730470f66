# What cmake --install, CPack and a Python wheel hold, in the components runtime, cuda and development.
set(root "")
if(SKBUILD)
  # pip unpacks this folder into the environment's prefix, so the run path holds there too.
  set(root ${SKBUILD_DATA_DIR}/)
endif()

install(TARGETS priorgraph EXPORT priorgraphTargets
        DESTINATION ${root}${CMAKE_INSTALL_BINDIR} COMPONENT runtime)
install(DIRECTORY configs docs jobs USE_SOURCE_PERMISSIONS
        DESTINATION ${root}${CMAKE_INSTALL_DATADIR}/priorgraph COMPONENT runtime)
install(FILES scripts/fetch_priors.py
        DESTINATION ${root}${CMAKE_INSTALL_DATADIR}/priorgraph/scripts COMPONENT runtime)
set(CPACK_COMPONENTS_ALL runtime)
if(TARGET priorgraph_cuda)
  install(TARGETS priorgraph_cuda DESTINATION ${root}${CMAKE_INSTALL_LIBDIR} COMPONENT cuda)
  list(APPEND CPACK_COMPONENTS_ALL cuda)
endif()
if(SKBUILD)
  return()
endif()

get_property(libraries GLOBAL PROPERTY PRIORGRAPH_MODULES)
list(TRANSFORM libraries PREPEND priorgraph_)
install(TARGETS ${libraries} EXPORT priorgraphTargets COMPONENT development)
install(DIRECTORY include/priorgraph TYPE INCLUDE COMPONENT development)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(priorgraphConfigVersion.cmake COMPATIBILITY SameMinorVersion)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/priorgraph)
install(EXPORT priorgraphTargets NAMESPACE priorgraph::
        DESTINATION ${package_folder} COMPONENT development)
install(FILES cmake/priorgraphConfig.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/priorgraphConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT development)

# The CUDA module is a package apart, so that the program does not depend on NVIDIA's libraries.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The priorgraph developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME priorgraph)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "One program for a laptop and for a cluster with MPI.")
set(CPACK_DEBIAN_CUDA_DESCRIPTION "The GPU module, which needs NVIDIA's driver, cuBLAS and NCCL.")
set(CPACK_COMPONENT_CUDA_DEPENDS runtime)
include(CPack)
