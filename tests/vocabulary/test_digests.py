import subprocess
import sys

import numpy as np
import pytest

import pbcm_dask as pb
from pbcm_dask.vocabulary.digests import digest

SOURCE = """
import numpy as np
RATE, WEIGHTS, OPTIONS = 2, np.arange(3.0), {"floor": 0.1, "tags": {"x", "y", "z"}}
class Shape:
    power = 2
    def __call__(self, t):
        return t ** self.power
shape = Shape()
def decay(t):
    return np.exp(-RATE * t)
def curve(t, a, scale=1.0):
    return scale * a * decay(shape(t)) + WEIGHTS + OPTIONS["floor"]
"""


def digest_of(source):
    namespace = {"__name__": "a_users_file"}
    exec(source, namespace)
    return digest(namespace["curve"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 2, np", "= 3, np"),
        ("arange(3.0)", "arange(1.0, 4)"),
        ("0.1", "0.2"),
        ("np.exp", "np.expm1"),
        ("power = 2", "power = 3"),
        ("scale=1.0", "scale=2.0"),
        ("a * decay", "a / decay"),
    ],
)
def test_anything_that_a_function_reads_changes_its_digest(old, new):
    assert digest_of(SOURCE.replace(old, new)) != digest_of(SOURCE)


def test_comments_layout_and_unused_names_do_not():
    edited = "UNUSED = 1\n\n" + SOURCE.replace("    return scale", "    # why\n\n    return scale")
    assert digest_of(edited) == digest_of(SOURCE)


def test_a_digest_is_the_same_in_another_process():
    script = f"from tests.vocabulary.test_digests import *; print(digest_of({SOURCE!r}))"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == digest_of(SOURCE)


def test_lazy_results_keep_the_constants_that_they_were_planned_with():
    @pb.model(a=(0, 1))
    def shifted(t, a):
        return a * t + shift

    situation, planned = pb.Situation([0.0], pb.Gaussian(1e-6)), []
    for shift in (1, 2):  # noqa: B007
        planned.append(pb.crossfit([shifted], situation, 1, seed=1))
    assert [round(each.y.values.item(), 3) for each in planned] == [1, 2]
    assert np.unique([each.attrs["study"] for each in planned]).size == 2
