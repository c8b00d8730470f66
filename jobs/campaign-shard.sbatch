#!/usr/bin/env bash
# One part of a campaign, as a task of a Slurm array. jobs/submit-array submits it.
#
#   sbatch --array=3,7 jobs/campaign-shard.sbatch SHARDS COMMAND...
#SBATCH --job-name=priorgraph-shard
#SBATCH --ntasks=1
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# shellcheck source=jobs/site.sh
source "${PRIORGRAPH_JOBS:-jobs}/site.sh"
launch "${@:2}" --shard "$SLURM_ARRAY_TASK_ID/$1"
