#!/usr/bin/env bash
# Trains a cell-type model with one rank for each GPU, and requeues itself before the time limit.
#
#   sbatch jobs/train-gpu.sbatch --reference FILE --labels L --output MODEL.h5
#
# Keep tasks and GPUs per node equal. --gpus-per-task would hide the other GPUs from NCCL.
#SBATCH --job-name=priorgraph-train-gpu
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=jobs/requeue.sh
source "${PRIORGRAPH_JOBS:-jobs}/requeue.sh"
launch_with_requeue train --device cuda "$@"
