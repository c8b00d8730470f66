pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)
priorgraph_module(compute PUBLIC priorgraph_parallel PRIVATE PkgConfig::OpenBLAS ${CMAKE_DL_LIBS})
