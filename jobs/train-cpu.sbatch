#!/usr/bin/env bash
# Trains a cell-type model on CPUs, and requeues itself before the time limit.
#
#   sbatch jobs/train-cpu.sbatch --reference FILE --labels L --output MODEL.h5
#SBATCH --job-name=priorgraph-train-cpu
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=02:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=jobs/requeue.sh
source "${PRIORGRAPH_JOBS:-jobs}/requeue.sh"
launch_with_requeue train --device cpu "$@"
