#!/usr/bin/env bash
# Cell-type cross-validation as one job, whose ranks take folds as they become free. It requeues
# itself before the time limit, and finished folds are kept.
#
#   sbatch jobs/crossval.sbatch --reference FILE --labels L --folds 8 --output DIR
#
# For GPUs, give sbatch --gpus-per-node; ranks share them.
#SBATCH --job-name=priorgraph-crossval
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=2G
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=jobs/requeue.sh
source "${PRIORGRAPH_JOBS:-jobs}/requeue.sh"
launch_with_requeue crossval "$@"
