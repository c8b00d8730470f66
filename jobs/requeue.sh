# shellcheck shell=bash
# For jobs that ask Slurm to warn them of the time limit, with --signal=B:USR1@300.

# shellcheck source=jobs/site.sh
source "$(dirname "${BASH_SOURCE[0]}")/site.sh"

# Seconds that a warned run has to save. After them the job goes back to its last checkpoint.
: "${PRIORGRAPH_GRACE:=240}"
# A stage that is longer than the time limit would otherwise be requeued for ever.
: "${PRIORGRAPH_REQUEUES:=10}"

# As launch; but when the warning comes, the run is told to save and the job is queued again.
launch_with_requeue() {
  local warned=false status=0 step deadline
  trap 'warned=true' USR1
  # The shell takes signals during wait, but not during a command in the foreground.
  launch "$@" &
  step=$!
  wait "$step" || status=$?
  $warned || return "$status"

  # This reaches the ranks and not this shell. It may find that they have just ended.
  scancel --signal=USR1 "$SLURM_JOB_ID" || true
  deadline=$((SECONDS + PRIORGRAPH_GRACE))
  while kill -0 "$step" 2>/dev/null && ((SECONDS < deadline)); do sleep 0.5; done
  if ! kill -0 "$step" 2>/dev/null; then
    wait "$step" && return 0
    # Wrong usage or input would only fail again.
    (($? != 2)) || return 2
  fi

  if ((${SLURM_RESTART_COUNT:-0} >= PRIORGRAPH_REQUEUES)); then
    echo "Unfinished after $PRIORGRAPH_REQUEUES requeues. Submit it again with more time." >&2
    return 1
  fi
  echo "The time limit is near: requeueing job $SLURM_JOB_ID." >&2
  scontrol requeue "$SLURM_JOB_ID"
}
