"""Clusters for tests, which must never leave this machine."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from ipaddress import ip_address
from unittest.mock import patch

import psutil
from distributed import Client, LocalCluster, utils

PBCM = [
    sys.executable,
    "-c",
    "import sys; from pbcm_dask.cli import main; sys.exit(main())",
]


@contextmanager
def no_probing():
    """Given no address, Dask asks for a route to a public one. Fail before it can."""
    route = utils._get_ip

    def checked(host, *arguments, **options):
        assert ip_address(host).is_loopback
        return route(host, *arguments, **options)

    with patch.object(utils, "_get_ip", checked):
        yield


@contextmanager
def threaded_client(workers=2):
    """A real scheduler and real workers, all in this process."""
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        no_probing(),
        LocalCluster(
            n_workers=workers, threads_per_worker=1, processes=False, **options
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def listening(pids):
    """The addresses on which some of our own processes listen."""
    sockets = (each for pid in pids for each in psutil.Process(pid).net_connections("tcp"))
    return [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


@contextmanager
def command(*arguments, folder):
    """`pbcm` in a process group of its own, which does not outlive the block."""
    with subprocess.Popen(
        [*PBCM, *map(str, arguments)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)
