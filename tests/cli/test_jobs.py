"""The scripts in jobs/, on a real Slurm cluster."""

import json
import os
import signal
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ENVIRONMENT, EXECUTABLE, ROOT
from input_files import read_predictions, save, simulate
from slurm_cluster import Cluster, wait_until

JOBS = ROOT / "jobs"
TWO_RANKS = ("--nodes=2", "--ntasks-per-node=1")


@pytest.fixture(scope="module")
def slurm():
    variables = {"PRIORGRAPH": str(EXECUTABLE.resolve()), "PRIORGRAPH_JOBS": str(JOBS)}
    # The paths of sockets must be short, and pytest's are not.
    with tempfile.TemporaryDirectory() as folder:
        with Cluster(Path(folder), ENVIRONMENT | variables).running() as cluster:
            yield cluster


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The flags of a reference, and those of a query."""
    folder = tmp_path_factory.mktemp("cells")
    reference = save(simulate(400, 1, strength=0.6), folder, "a reference.h5ad")
    query = save(simulate(300, 2, strength=0.6), folder, "query.h5ad")
    return ["--reference", reference, "--labels", "cell_type"], ["--query", query]


def succeed(slurm, job):
    ended = slurm.finish(job)
    assert ended["JobState"] == "COMPLETED", slurm.log(job)
    return ended


def warn(slurm, job):
    """Sends what Slurm sends before the time limit, which it checks only twice a minute."""
    slurm.run("scancel", "--batch", "--signal=USR1", job)


def record(folder):
    return json.loads((folder / "run.json").read_text())


def stand_in(folder, script):
    """A program in priorgraph's place, for endings that are hard to time with the real one."""
    path = folder / "stand-in"
    path.write_text(f"#!/usr/bin/env bash\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_requeued_training_gives_the_labels_of_an_unbroken_run(slurm, priorgraph, files, tmp_path):
    reference, query = files
    training = [*reference, "--steps", 400, "--threads", 1]
    model = tmp_path / "model.h5"
    saving = ["--output", model, "--checkpoint-interval", 0]
    job = slurm.submit(*TWO_RANKS, JOBS / "train-cpu.sbatch", *training, *saving)
    wait_until(lambda: any(tmp_path.glob("model.h5.checkpoint/*/epoch.h5")), pause=0.005)
    warn(slurm, job)
    assert succeed(slurm, job)["Restarts"] == "1"
    log = slurm.log(job)
    assert log.index("stopped by a signal") < log.index("requeueing") < log.index("after epoch")

    atlas = ["--config", ROOT / "configs" / "atlas.ini"]
    resumed, unbroken = tmp_path / "resumed", tmp_path / "unbroken"
    flags = ["--model", model, *query, *atlas, "--output", resumed]
    succeed(slurm, slurm.submit(JOBS / "annotate.sbatch", *flags))
    assert record(resumed)["ranks"] == 2
    priorgraph("annotate", *training, *query, "--output", unbroken)
    expected, found = read_predictions(unbroken), read_predictions(resumed)
    assert list(found.best_label) == list(expected.best_label)
    np.testing.assert_allclose(found.confidence, expected.confidence, atol=0.02)


def test_crossval_as_one_job_and_as_an_array_agree(slurm, files, tmp_path):
    flags = [*files[0], "--folds", 4, "--output"]
    single = slurm.submit(JOBS / "crossval.sbatch", *flags, tmp_path / "single")
    succeed(slurm, single)
    assert record(tmp_path / "single")["ranks"] == 4
    succeed(slurm, slurm.run(JOBS / "submit-array", 2, "crossval", *flags, tmp_path / "array"))
    pd.testing.assert_frame_equal(
        read_predictions(tmp_path / "single"), read_predictions(tmp_path / "array")
    )


def test_drug_crossval(slurm, tmp_path):
    lines = simulate(60, 3).to_df()
    lines.to_csv(tmp_path / "lines.csv")
    np.log1p(lines.iloc[:, :3]).to_csv(tmp_path / "response.csv")
    flags = ["--expression", tmp_path / "lines.csv", "--response", tmp_path / "response.csv"]
    flags += ["--folds", 2, "--output", tmp_path / "out"]
    succeed(slurm, slurm.submit(*TWO_RANKS, JOBS / "drug-crossval.sbatch", *flags))
    assert len(pd.read_csv(tmp_path / "out" / "responses.csv")) == 60 * 3


def test_each_gpu_rank_sees_all_gpus_of_its_node(slurm, tmp_path):
    program = stand_in(tmp_path, 'echo "$SLURMD_NODENAME $SLURM_LOCALID $CUDA_VISIBLE_DEVICES $*"')
    shape = ["--nodes=2", "--ntasks-per-node=2", "--gpus-per-node=2"]
    job = slurm.submit(*shape, JOBS / "train-gpu.sbatch", PRIORGRAPH=program)
    succeed(slurm, job)
    assert sorted(slurm.log(job).splitlines()) == [
        f"{node} {rank} 0,1 train --device cuda" for node in ("left", "right") for rank in (0, 1)
    ]


def test_wrong_input_fails_the_job_and_is_not_requeued(slurm, files, tmp_path):
    flags = [*files[0][:3], "absent", "--output", tmp_path / "model.h5"]
    job = slurm.submit(*TWO_RANKS, JOBS / "train-cpu.sbatch", *flags)
    ended = slurm.finish(job)
    assert (ended["JobState"], ended["Restarts"]) == ("FAILED", "0")
    assert slurm.log(job).count("has no cell column 'absent'") == 1


def test_a_rank_that_dies_ends_the_job(slurm, files, tmp_path):
    program = stand_in(tmp_path, f'echo $$ >{tmp_path}/$SLURM_PROCID; exec {EXECUTABLE} "$@"')
    flags = [*files[0], "--steps", 1000000, "--output", tmp_path / "model.h5"]
    job = slurm.submit(*TWO_RANKS, JOBS / "train-cpu.sbatch", *flags, PRIORGRAPH=program)
    wait_until(lambda: "training on" in slurm.log(job))
    os.kill(int((tmp_path / "1").read_text()), signal.SIGKILL)
    wait_until(lambda: slurm.describe(job)["JobState"] == "FAILED", seconds=20)
    assert "task 1: Killed" in slurm.log(job)


def test_a_run_that_cannot_save_in_time_is_requeued_but_not_for_ever(slurm, tmp_path):
    program = stand_in(tmp_path, "trap '' USR1; echo started; exec sleep 100")
    limits = {"PRIORGRAPH_GRACE": "0", "PRIORGRAPH_REQUEUES": "1"}
    job = slurm.submit(
        "--ntasks-per-node=1", JOBS / "annotate.sbatch", PRIORGRAPH=program, **limits
    )
    wait_until(lambda: "started" in slurm.log(job))
    warn(slurm, job)
    wait_until(lambda: slurm.log(job).count("started") == 2)
    warn(slurm, job)
    assert slurm.finish(job)["JobState"] == "FAILED"
    assert "Unfinished after 1 requeues" in slurm.log(job)


def test_a_run_that_finishes_after_the_warning_is_not_requeued(slurm, tmp_path):
    program = stand_in(tmp_path, "trap 'exit 0' USR1; echo started; while :; do sleep 0.1; done")
    job = slurm.submit("--ntasks-per-node=1", JOBS / "annotate.sbatch", PRIORGRAPH=program)
    wait_until(lambda: "started" in slurm.log(job))
    warn(slurm, job)
    assert succeed(slurm, job)["Restarts"] == "0"
