priorgraph_module(parallel PUBLIC MPI::MPI_CXX fmt::fmt PRIVATE OpenMP::OpenMP_CXX PkgConfig::PETSc)
