import subprocess
import sys

import pytest

SCRIPT = """
import gc, signal, sys, time
from pbcm_dask.cli.workers import _termination_as_interrupt
from pbcm_dask.clusters.interrupts import reliable_interrupts

def during_collection(phase, info):
    gc.callbacks.clear()
    signal.raise_signal(signal.{name})

signal.signal(signal.SIGINT, signal.{on_ctrl_c})
try:
    with _termination_as_interrupt(), reliable_interrupts():
        gc.callbacks.append(during_collection)
        gc.collect()
        for _ in range(300):
            time.sleep(0.01)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize(
    ("name", "on_ctrl_c"), [("SIGINT", "default_int_handler"), ("SIGTERM", "SIG_IGN")]
)
def test_a_signal_during_a_garbage_collection_still_ends_the_run(name, on_ctrl_c):
    script = SCRIPT.format(name=name, on_ctrl_c=on_ctrl_c)
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "")
