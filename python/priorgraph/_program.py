"""Finds and runs the program, and turns what it says into log records, warnings and exceptions."""

import logging
import os
import shutil
import signal
import subprocess
import warnings
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import TextIO, cast

LOG = logging.getLogger("priorgraph")
WARNING = "priorgraph: warning: "
ERROR = "priorgraph: error: "


class PriorgraphError(RuntimeError):
    """The program failed. The text is its own message."""


class InputError(PriorgraphError, ValueError):
    """An option or an input is wrong."""


class PriorgraphWarning(UserWarning):
    """The program finished, but gave a reason to distrust the result."""


def executable() -> Path:
    """The program: $PRIORGRAPH, else the one installed with this package, else the one on PATH."""
    installed = (
        str(file.locate())
        for package in metadata.distributions(name="priorgraph")
        for file in package.files or []
        if file.name == "priorgraph"
    )
    name = os.environ.get("PRIORGRAPH") or next(installed, "priorgraph")
    found = shutil.which(name)
    if found is None:
        raise PriorgraphError(f"found no program {name!r}; install it, or set PRIORGRAPH to it")
    return Path(found).resolve()


def run(arguments: Sequence[str], launcher: Sequence[str]) -> None:
    lines = []
    with subprocess.Popen(
        [*launcher, executable(), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for line in cast(TextIO, process.stdout):
                lines.append(line)
                LOG.info("%s", line.removeprefix("priorgraph: ").rstrip())
        except BaseException:
            # Unlike SIGTERM this stops it at once, and unlike SIGKILL a launcher passes it on.
            process.send_signal(signal.SIGINT)
            process.wait()
            raise
    if process.returncode != 0:
        output = "".join(lines).strip()
        # A launcher adds its own remarks below a rule.
        message = output.partition(ERROR)[2].partition("\n-----")[0]
        failure = InputError if process.returncode == 2 else PriorgraphError
        raise failure(message or f"ended with status {process.returncode}\n{output}")
    for line in lines:
        if line.startswith(WARNING):
            warnings.warn(line.removeprefix(WARNING).rstrip(), PriorgraphWarning, stacklevel=1)
