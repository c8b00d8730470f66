#!/usr/bin/env bash
# A drug campaign as one job, whose ranks take folds as they become free. After a time limit or a
# failure, submit the same command again: finished folds are kept. From the project's folder:
#
#   sbatch jobs/drug-crossval.sbatch --expression FILE --response TABLE --folds loo --output DIR
#
# For GPUs, give sbatch --gpus-per-node; ranks share them.
#SBATCH --job-name=drug-crossval
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=jobs/site.sh
source "${PRIORGRAPH_JOBS:-jobs}/site.sh"
launch drug crossval "$@"
