"""A real SLURM of one node, on loopback, that belongs to the test."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from pathlib import Path
from unittest.mock import patch

from tests.loopback import listening, wait_for

_SEARCHED = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"


def why_not():
    """Why it cannot run here, or None."""
    needed = "slurmctld", "slurmd", "sbatch", "munged"
    if lacking := [name for name in needed if not shutil.which(name, path=_SEARCHED)]:
        return f"SLURM is not installed (no {', '.join(lacking)}); .ci/run installs it"
    if not ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
        return "SLURM would listen on this host's name, which is not a loopback address"
    return None


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def jobs(name=None):
    return ask("squeue", "--noheader", "--format=%i", *[f"--name={name}"] * bool(name))


@contextmanager
def one_node():
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home.chmod(0o755)  # munge insists that everyone can reach its socket
        (home / "slurm.conf").write_text(_configuration(home))
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # or slurmd looks for one
        (key := home / "key").touch(0o600)
        key.write_bytes(os.urandom(64))
        stack.enter_context(patch.dict(os.environ, SLURM_CONF=str(home / "slurm.conf")))
        log = stack.enter_context((home / "log").open("w"))

        def start(name, *options):
            program = shutil.which(name, path=_SEARCHED)
            daemon = subprocess.Popen([program, *options], stdout=log, stderr=log)
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)
            return daemon

        files = (f"--{name}={home / name}" for name in ("socket", "pid-file", "seed-file"))
        daemons = [
            start("munged", "--foreground", f"--key-file={key}", "--origin=127.0.0.1", *files)
        ]
        wait_for((home / "socket").exists)
        daemons += [start("slurmctld", "-D"), start("slurmd", "-D")]

        def ready():
            assert all(each.poll() is None for each in daemons), (home / "log").read_text()
            return len(listening(each.pid for each in daemons)) == 2

        wait_for(ready)
        assert all(ip_address(at.ip).is_loopback for at in listening(d.pid for d in daemons))
        wait_for(lambda: ask("sinfo", "--noheader", "--format=%t") == ["idle"])
        try:
            yield
        finally:
            if left := jobs():
                ask("scancel", *left)
            wait_for(lambda: not jobs())


def _configuration(home):
    host, user = socket.gethostname().partition(".")[0], getpass.getuser()
    address = socket.gethostbyname(socket.gethostname())
    with socket.socket() as first, socket.socket() as second:
        for each in first, second:
            each.bind((address, 0))
        ports = first.getsockname()[1], second.getsockname()[1]
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}({address})",
        "SlurmctldPort": ports[0],
        "SlurmdPort": ports[1],
        "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
        "AuthInfo": f"socket={home}/socket",
        "SlurmUser": user,
        "SlurmdUser": user,
        "StateSaveLocation": home,
        "SlurmdSpoolDir": home,
        "SlurmctldPidFile": home / "controller.pid",
        "SlurmdPidFile": home / "node.pid",
        "ProctrackType": "proctrack/linuxproc",
        "MailProg": shutil.which("true"),
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "KillWait": 1,
        "SlurmdParameters": "config_overrides",  # so that the node may claim more than it has
        "NodeName": f"{host} NodeAddr={address} CPUs=32 RealMemory=64000",
        "PartitionName": "all Nodes=ALL Default=YES",
    }
    return "".join(f"{name}={value}\n" for name, value in settings.items())
