#!/usr/bin/env bash
# A drug campaign as one job, whose ranks take folds as they become free. It requeues itself before
# the time limit, and finished folds are kept. From the project's folder:
#
#   sbatch jobs/drug-crossval.sbatch --expression FILE --response TABLE --folds loo --output DIR
#
# For GPUs, give sbatch --gpus-per-node; ranks share them, and run a fold for each CPU.
#SBATCH --job-name=drug-crossval
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=jobs/requeue.sh
source "${PRIORGRAPH_JOBS:-jobs}/requeue.sh"
launch_with_requeue drug crossval "$@"
