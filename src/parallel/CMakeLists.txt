priorgraph_module(parallel PUBLIC MPI::MPI_CXX fmt::fmt PRIVATE TBB::tbb PkgConfig::PETSc)
