#pragma once

namespace priorgraph::parallel {

/// Turns a PETSc error code into an exception.
void check_petsc(int code);

}  // namespace priorgraph::parallel
