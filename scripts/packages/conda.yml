# All that the build needs, for a machine without root. See docs/install.md.
name: priorgraph
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - openmpi
  - petsc=*=*real*
  - hdf5=*=mpi_openmpi*
  - openblas
  - liblapacke
  - libboost-devel
  - fast_float
  - fmt
  - isa-l
  - libdeflate
  - libhwy
  - liblzf
  - libunistring
  - nlohmann_json
  - plotly
  - tbb-devel
  - xxhash
