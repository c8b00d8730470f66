"""Fixtures for the tests that run the executable as a user would."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXECUTABLE = Path(os.environ.get("PRIORGRAPH", ROOT / "build" / "priorgraph"))
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def launch(*arguments, ranks=1, status=0, timeout=120, **options):
    """Runs priorgraph, checks its exit status and returns the finished process."""
    launcher = ["mpirun", "-n", str(ranks), "--oversubscribe", "--bind-to", "none"]
    command = [*(launcher if ranks > 1 else []), str(EXECUTABLE), *map(str, arguments)]
    options.setdefault("env", ENVIRONMENT)
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=timeout, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="session")
def priorgraph():
    return launch


@pytest.fixture(scope="session")
def shared():
    """The folder of public data, which is kept outside the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is absent")
    return folder
