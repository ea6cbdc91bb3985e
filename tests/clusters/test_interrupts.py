import subprocess
import sys

import pytest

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
