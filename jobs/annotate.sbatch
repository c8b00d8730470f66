#!/usr/bin/env bash
# Annotates cells, and requeues itself before the time limit.
#
#   sbatch jobs/annotate.sbatch --model MODEL.h5 --query FILE --output DIR
#
# For GPUs, give sbatch --gpus-per-node, equal to the tasks per node.
#SBATCH --job-name=priorgraph-annotate
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=jobs/requeue.sh
source "${PRIORGRAPH_JOBS:-jobs}/requeue.sh"
launch_with_requeue annotate "$@"
