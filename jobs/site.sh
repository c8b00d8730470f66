# shellcheck shell=bash
# What differs between clusters. Edit it once, or set the variables in your environment.

# sbatch reads these, so source this file before you submit a job yourself.
# export SBATCH_ACCOUNT=my-account
# export SBATCH_PARTITION=my-partition

# module load openmpi petsc hdf5 cuda nccl

# The executable, and the process manager that its MPI was built for (see srun --mpi=list).
: "${PRIORGRAPH:=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/priorgraph}"
: "${PRIORGRAPH_MPI:=pmix}"
# Scratch space on each node.
export TMPDIR=${PRIORGRAPH_SCRATCH:-${TMPDIR:-/tmp}}

# Runs priorgraph on all the job's tasks. srun does not inherit --cpus-per-task.
launch() {
  srun --mpi="$PRIORGRAPH_MPI" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "$PRIORGRAPH" "$@"
}
