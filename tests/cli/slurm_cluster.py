"""A real Slurm cluster of two nodes on the loopback interface, for one test session."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import time

import pytest

NODES = ("left", "right")
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL"}


def wait_until(condition, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(pause)
    return value


def free_ports(count):
    with contextlib.ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def write_configuration(folder):
    controller_port, *node_ports = free_ports(1 + len(NODES))
    settings = {
        "ClusterName": "priorgraph",
        "SlurmUser": "root",
        "SlurmctldHost": "localhost(127.0.0.1)",
        "SlurmctldPort": controller_port,
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        # A requeued job waits until its old credential has expired.
        "AuthInfo": f"socket={folder}/munge.socket,cred_expire=5",
        "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "GresTypes": "gpu",
        # No cgroups, and nodes that claim the hardware that the job scripts ask for.
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "SlurmdParameters": "config_overrides",
        "StateSaveLocation": folder,
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "%n" / "pid",
        "SlurmdSpoolDir": folder / "%n",
        "TmpFS": folder / "%n",
    }
    lines = [f"{key}={value}" for key, value in settings.items()]
    for node, port in zip(NODES, node_ports, strict=True):
        (folder / node).mkdir()
        lines.append(
            f"NodeName={node} NodeAddr=127.0.0.1 NodeHostname=localhost Port={port} "
            "CPUs=32 RealMemory=131072 Gres=gpu:2"
        )
    lines.append("PartitionName=all Nodes=ALL Default=YES")
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))


class Cluster:
    def __init__(self, folder, environment):
        self.folder = folder
        # Nothing of a real cluster's may apply, such as a site's partition.
        own = {k: v for k, v in environment.items() if not k.startswith(("SLURM", "SBATCH"))}
        self.environment = own | {
            "PATH": own["PATH"] + ":/usr/sbin",
            "SLURM_CONF": str(folder / "slurm.conf"),
            # The nodes share a host, so they would clash over shared memory.
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "lo",
        }

    def run(self, *command, **variables):
        return subprocess.run(
            [str(word) for word in command],
            env=self.environment | variables,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            text=True,
            timeout=60,
            check=True,
        ).stdout.strip()

    def submit(self, *arguments, **variables):
        return self.run("sbatch", "--parsable", *arguments, **variables)

    def describe(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self.run("scontrol", "show", "job", job)))

    def finish(self, job):
        """Waits for a job's end, and returns its description."""
        wait_until(lambda: self.describe(job)["JobState"] in ENDED)
        return self.describe(job)

    def log(self, job):
        path = self.folder / f"slurm-{job}.out"
        return path.read_text() if path.exists() else ""

    @contextlib.contextmanager
    def daemon(self, *command):
        with open(self.folder / "daemons.log", "a") as log:
            process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            process.wait()

    @contextlib.contextmanager
    def running(self):
        tools = ("munged", "slurmctld", "slurmd", "sbatch")
        if not all(shutil.which(tool, path=self.environment["PATH"]) for tool in tools):
            pytest.skip("Slurm is not installed")
        if os.geteuid() != 0:
            pytest.skip("Slurm's daemons need root")
        write_configuration(self.folder)
        munge = [f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munge.append(f"--socket={self.folder}/munge.socket")
        with contextlib.ExitStack() as daemons:
            daemons.enter_context(self.daemon("munged", "--foreground", "--force", *munge))
            wait_until((self.folder / "munge.socket").exists)
            daemons.enter_context(self.daemon("slurmctld", "-D"))
            for node in NODES:
                daemons.enter_context(self.daemon("slurmd", "-D", "-N", node))
            wait_until(lambda: self.run("sinfo", "-h", "-t", "idle", "-o", "%D") == "2")
            try:
                yield self
            finally:
                self.run("scancel", "--me")
                wait_until(lambda: not self.run("squeue", "-h"))
