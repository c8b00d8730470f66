#include "priorgraph/parallel/petsc.hpp"

#include <stdexcept>
#include <string>

#include <petscsys.h>

namespace priorgraph::parallel {

void check_petsc(int code) {
  if (code == 0) return;
  const char* text = nullptr;
  PetscErrorMessage(static_cast<PetscErrorCode>(code), &text, nullptr);
  throw std::runtime_error("PETSc: " + (text != nullptr ? text : std::to_string(code)));
}

}  // namespace priorgraph::parallel
