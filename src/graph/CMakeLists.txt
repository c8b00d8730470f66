priorgraph_module(graph PUBLIC priorgraph_compute PRIVATE PkgConfig::PETSc)
