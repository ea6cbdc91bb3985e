import signal
import subprocess
import sys
import uuid

import pytest

import pbcm_dask as pb
from tests.clusters.queue_files import queue_file
from tests.loopback import threaded_client

SCRIPT = """
import gc, signal, sys, time
import pbcm_dask as pb

def during_collection(phase, info):
    gc.callbacks.remove(during_collection)
    signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with pb.cluster(scheduler=sys.argv[1]):
        gc.disable()
        gc.callbacks.append(during_collection)
        gc.collect()
        time.sleep({seconds})
        assert not {seconds}, "the interrupt did not end the wait"
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize("seconds", [0, 10])
def test_ctrl_c_during_a_garbage_collection_is_not_dropped(seconds):
    with threaded_client(0) as client:
        command = [sys.executable, "-c", SCRIPT.format(seconds=seconds), client.scheduler.address]
        ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "")


def test_ctrl_c_is_not_dropped_while_the_client_looks_up_this_machines_address(monkeypatch):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with threaded_client(0) as client:
            # uuid.getnode tries each of these under a bare `except`.
            monkeypatch.setattr(uuid, "_GETTERS", [lambda: signal.raise_signal(signal.SIGINT)])
            monkeypatch.setattr(uuid, "_node", None)
            with pytest.raises(KeyboardInterrupt), pb.cluster(scheduler=client.scheduler.address):
                pass
    finally:
        signal.signal(signal.SIGINT, usual)


def test_reading_a_queue_file_leaves_ctrl_c_as_it_was(tmp_path):
    script = (
        "import signal, sys; from pbcm_dask.clusters.queue_settings import Queue;"
        "usual = signal.getsignal(signal.SIGINT); Queue.read(sys.argv[1]);"
        "assert signal.getsignal(signal.SIGINT) is usual"
    )
    file = queue_file("slurm", tmp_path, log_directory=str(tmp_path))
    subprocess.run([sys.executable, "-c", script, file], check=True)
