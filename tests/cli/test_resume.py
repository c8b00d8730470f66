"""Runs that are stopped or killed, and started again."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ENVIRONMENT, EXECUTABLE
from input_files import read_predictions, save, simulate
from slurm_cluster import wait_until

# Each stage's file, and what a run says when it goes on from it.
STAGES = {
    "coordinates": "saved coordinates",
    "graphs": "saved graphs",
    "epoch": "after epoch",
    "model": "saved model",
    "part-1": "after part-1",
}


class Job:
    """A run in the background."""

    def __init__(self, arguments, ranks, log):
        launcher = ["mpirun", "-n", str(ranks), "--oversubscribe", "--bind-to", "none"]
        # At a lower priority than the test, which must catch it within a stage.
        command = ["nice", *(launcher if ranks > 1 else []), EXECUTABLE, *map(str, arguments)]
        self.ranks, self.log = ranks, log
        spoken = ENVIRONMENT | {"OMPI_MCA_orte_execute_quiet": "0"}
        with log.open("w") as file:
            self.process = subprocess.Popen(command, env=spoken, stderr=file, stdout=file)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.send(signal.SIGKILL, self.rank_ids())
        self.process.wait()

    def rank_ids(self):
        if self.ranks == 1:
            return [self.process.pid]
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return sorted(int(child) for path in lists for child in path.read_text().split())

    def send(self, number, ids):
        for rank in ids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(rank, number)

    def wait_for(self, condition):
        wait_until(lambda: condition() or self.process.poll() is not None, pause=0.001)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self, number):
        """Signals every rank, as Slurm does, and returns the exit status and the log."""
        self.send(number, self.rank_ids())
        return self.process.wait(timeout=60), self.log.read_text()


def saved_stages(output):
    names = {path.stem for path in output.parent.glob(f"{output.name}.checkpoint/*/*.h5")}
    return [stage for stage in STAGES if stage in names]


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    reference = save(simulate(600, 1, strength=0.5), folder, "reference.h5ad")
    query = save(simulate(6000, 2, strength=0.5), folder, "query.h5ad")
    files = ["--reference", reference, "--labels", "cell_type", "--query", query]
    return ["annotate", *files, "--graph-cells", 1000, "--no-report"]


@pytest.fixture(scope="module")
def unbroken(priorgraph, command, tmp_path_factory):
    output = tmp_path_factory.mktemp("unbroken")
    priorgraph(*command, "--output", output)
    return output


@pytest.mark.parametrize(
    ("number", "rank_counts"),
    [
        (signal.SIGKILL, [2, 1, 3, 1, 2, 1]),
        (signal.SIGTERM, [1, 2, 1, 2, 1, 2]),
        (signal.SIGUSR1, [2, 1, 2, 1, 2, 3]),
        (signal.SIGKILL, [1, 1, 1, 1, 1, 1]),
    ],
    ids=["kill", "term", "usr1", "kill-one-rank"],
)
def test_a_run_stopped_at_every_stage_resumes_to_the_same_labels(
    priorgraph, command, unbroken, tmp_path, number, rank_counts
):
    output = tmp_path / "out"
    arguments = [*command, "--output", output, "--checkpoint-interval", 0]
    for ranks in rank_counts[:-1]:
        before = saved_stages(output)
        if before == list(STAGES):
            break
        with Job(arguments, ranks, tmp_path / "log") as job:
            if number == signal.SIGKILL or before[-1:] == ["epoch"]:
                job.wait_for(lambda before=before: saved_stages(output) != before)
            else:
                # Once it has said this much it hears signals, and saves the stage that it is in.
                job.wait_for(lambda: "query.h5ad: using" in job.log.read_text())
            status, log = job.stop(number)
        assert status != 0 and not output.exists()
        assert number == signal.SIGKILL or (status, log.count("stopped by a signal")) == (1, 1)
        assert not before or STAGES[before[-1]] in log
        assert len(saved_stages(output)) > len(before)

    assert STAGES["part-1"] in priorgraph(*arguments, ranks=rank_counts[-1]).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log", "out"]
    expected, found = read_predictions(unbroken), read_predictions(output)
    if set(rank_counts) == {1}:
        assert found.equals(expected)
    # Other numbers of ranks add in another order.
    assert np.mean(found.label == expected.label) >= 0.999
    assert np.mean(abs(found.confidence - expected.confidence)) < 1e-3


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """A folder with the inputs and the checkpoints of a training run, all by relative paths."""
    folder = tmp_path_factory.mktemp("stopped")
    cells = simulate(300, 1)
    save(cells, folder, "reference.h5ad")
    cells.obs.to_csv(folder / "labels.csv")
    (folder / "sets.gmt").write_text("set\t\t" + "\t".join(cells.var_names[:9]) + "\n")
    (folder / "options.ini").write_text("dropout = 0.2\n")
    arguments = ["train", "--reference", "reference.h5ad", "--labels", "labels.csv"]
    arguments += ["--pathways", "sets.gmt", "--config", "options.ini", "--output", "model.h5"]
    saving = [*arguments, "--checkpoint-interval", 0]
    with contextlib.chdir(folder), Job(saving, 1, folder / "log") as job:
        job.wait_for(lambda: saved_stages(folder / "model.h5"))
        job.stop(signal.SIGKILL)
    return folder, arguments


def rewrite(path, old, new):
    """Keeps the size and the time, so that only the content tells."""
    earlier = path.stat()
    assert old in path.read_bytes() and len(old) == len(new)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    os.utime(path, ns=(earlier.st_atime_ns, earlier.st_mtime_ns))


@pytest.mark.parametrize(
    ("flags", "edit", "resumes"),
    [
        (["--threads", 1, "--force", "--device", "cpu"], None, True),
        (["--seed", 1], None, False),
        (["--neighbours", 7], None, False),
        (["--scale", "tpm"], None, False),
        ([], ("reference.h5ad", np.float32(7).tobytes(), np.float32(8).tobytes()), False),
        ([], ("labels.csv", b"B cell", b"CD4+ T"), False),
        ([], ("sets.gmt", b"ZNF1", b"ZNF9"), False),
        ([], ("options.ini", b"0.2", b"0.3"), False),
    ],
    ids=["same", "seed", "option", "scale", "counts", "labels", "pathways", "config"],
)
def test_only_the_same_inputs_and_options_resume(
    priorgraph, stopped, tmp_path, flags, edit, resumes
):
    folder, arguments = stopped
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    if edit:
        rewrite(tmp_path / edit[0], *edit[1:])
    assert ("resuming" in priorgraph(*arguments, *flags, cwd=tmp_path).stderr) == resumes
    assert (tmp_path / "model.h5.checkpoint").exists() != resumes


def test_work_on_an_input_that_was_replaced_meanwhile_is_not_resumed(priorgraph, tmp_path):
    reference = save(simulate(300, 1), tmp_path)
    replacement = save(simulate(300, 2), tmp_path, "new.h5ad")
    arguments = ["train", "--reference", reference, "--labels", "cell_type", "--steps", 500]
    arguments += ["--output", tmp_path / "model.h5"]
    with Job(arguments, 1, tmp_path / "log") as job:
        job.wait_for(lambda: "training on" in job.log.read_text())
        replacement.replace(reference)
        assert "stopped by a signal" in job.stop(signal.SIGUSR1)[1]
    assert "resuming" not in priorgraph(*arguments).stderr


def test_mpirun_passes_on_a_request_to_stop(command, tmp_path):
    endless = [*command, "--steps", 1000000, "--output", tmp_path / "out"]
    with Job(endless, 2, tmp_path / "log") as job:
        job.wait_for(lambda: "training on" in job.log.read_text())
        job.process.send_signal(signal.SIGUSR1)
        assert job.process.wait(timeout=60) == 1
    assert saved_stages(tmp_path / "out")


def test_a_rank_that_dies_ends_the_job(command, tmp_path):
    endless = [*command, "--steps", 1000000, "--output", tmp_path / "out"]
    with Job(endless, 3, tmp_path / "log") as job:
        job.wait_for(lambda: "training on" in job.log.read_text())
        ranks = job.rank_ids()
        job.send(signal.SIGKILL, ranks[1:2])
        assert job.process.wait(timeout=20) != 0
    assert "signal 9" in job.log.read_text()
    assert not (tmp_path / "out").exists()
    wait_until(lambda: not any(Path(f"/proc/{rank}/exe").exists() for rank in ranks), seconds=10)
