# shellcheck shell=bash
# What differs between clusters. Edit it once, or set the variables in your environment.

# sbatch reads these, so source this file before you submit a job yourself.
# export SBATCH_ACCOUNT=my-account
# export SBATCH_PARTITION=my-partition

# module load openmpi petsc hdf5 cuda nccl

# The executable: the one built beside this folder, or else the one on PATH.
built=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/priorgraph
: "${PRIORGRAPH:=$([[ -x $built ]] && echo "$built" || echo priorgraph)}"
# The process manager that its MPI was built for; see srun --mpi=list.
: "${PRIORGRAPH_MPI:=pmix}"
# Scratch space on each node.
export TMPDIR=${PRIORGRAPH_SCRATCH:-${TMPDIR:-/tmp}}

# Runs priorgraph on all the job's tasks. srun does not inherit --cpus-per-task.
# If a rank dies, --wait kills the others. --kill-on-bad-exit would send SIGTERM, after which they
# would try in vain to save until Slurm's KillWait had passed.
launch() {
  srun --mpi="$PRIORGRAPH_MPI" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    --kill-on-bad-exit=0 --wait=8 "$PRIORGRAPH" "$@"
}
