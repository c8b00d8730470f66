#!/usr/bin/env bash
# Writes a campaign's results from its finished shards. jobs/submit-array submits it.
#
#   sbatch jobs/campaign-merge.sbatch COMMAND...
#SBATCH --job-name=priorgraph-merge
#SBATCH --ntasks=1
#SBATCH --time=00:20:00
set -euo pipefail
# shellcheck source=jobs/site.sh
source "${PRIORGRAPH_JOBS:-jobs}/site.sh"
launch "$@" --merge
