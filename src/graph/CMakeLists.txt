priorgraph_module(graph PUBLIC priorgraph_io PRIVATE PkgConfig::PETSc)
