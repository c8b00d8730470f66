#include "petsc_matrix.hpp"

#include <petscmat.h>

#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/petsc.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::graph {
namespace {

using parallel::check_petsc;

Mat assemble(const parallel::Partition& vertices, const Edges& edges) {
  // PETSc does not check its row offsets for overflow.
  if (std::max(vertices.total(), vertices.comm().max(edges.entries())) >= PETSC_MAX_INT) {
    throw InputError("too many cells on one rank for PETSc's 32-bit indices: use more ranks");
  }
  const std::vector<PetscInt> offsets(edges.offsets.begin(), edges.offsets.end());
  const std::vector<PetscInt> columns(edges.indices.begin(), edges.indices.end());
  const std::vector<PetscScalar> values(edges.values.begin(), edges.values.end());
  const auto held = parallel::lock_libraries();
  Mat matrix = nullptr;
  check_petsc(MatCreate(vertices.comm().handle(), &matrix));
  check_petsc(MatSetSizes(matrix, edges.rows(), edges.rows(), vertices.total(), vertices.total()));
  check_petsc(MatSetType(matrix, MATAIJ));
  // Only the call that fits the matrix's type, serial or parallel, has an effect.
  check_petsc(MatSeqAIJSetPreallocationCSR(matrix, offsets.data(), columns.data(), values.data()));
  check_petsc(MatMPIAIJSetPreallocationCSR(matrix, offsets.data(), columns.data(), values.data()));
  return matrix;
}

auto new_vector(Mat matrix) {
  Vec vector = nullptr;
  check_petsc(MatCreateVecs(matrix, nullptr, &vector));
  const auto destroy = [](Vec owned) { VecDestroy(&owned); };
  return std::unique_ptr<_p_Vec, decltype(destroy)>(vector);
}

}  // namespace

PetscMatrix::PetscMatrix(const parallel::Partition& vertices, const Edges& edges)
    : vertices_(vertices), matrix_(assemble(vertices, edges), [](Mat owned) {
        const auto held = parallel::lock_libraries();
        MatDestroy(&owned);
      }) {}

void PetscMatrix::divide_by_expected() {
  const auto held = parallel::lock_libraries();
  const auto sums = new_vector(matrix_.get());
  PetscScalar total = 0;
  check_petsc(MatGetRowSum(matrix_.get(), sums.get()));
  check_petsc(VecSum(sums.get(), &total));
  check_petsc(VecReciprocal(sums.get()));
  check_petsc(MatDiagonalScale(matrix_.get(), sums.get(), sums.get()));
  check_petsc(MatScale(matrix_.get(), total));
}

Edges PetscMatrix::entries_above(double least) const {
  const auto held = parallel::lock_libraries();
  MatInfo info;
  check_petsc(MatGetInfo(matrix_.get(), MAT_LOCAL, &info));
  Edges edges;
  edges.reserve(static_cast<Index>(info.nz_used));
  for (Index row = vertices_.mine().begin; row < vertices_.mine().end; ++row) {
    PetscInt count = 0;
    const PetscInt* columns = nullptr;
    const PetscScalar* values = nullptr;
    check_petsc(MatGetRow(matrix_.get(), row, &count, &columns, &values));
    for (PetscInt i = 0; i < count; ++i) {
      if (const auto value = static_cast<float>(values[i]); value > least)
        edges.push(columns[i], value);
    }
    check_petsc(MatRestoreRow(matrix_.get(), row, &count, &columns, &values));
    edges.end_row();
  }
  return edges;
}

}  // namespace priorgraph::graph
