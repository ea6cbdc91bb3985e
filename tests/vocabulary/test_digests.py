import subprocess
import sys

import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.vocabulary import digests
from pbcm_dask.vocabulary.digests import digest

SOURCE = """
import functools
import numpy as np
RATE, WEIGHTS, OPTIONS = 2, np.arange(3.0), {"floor": 0.1, "tags": {"x", "y", "z"}}
class Shape:
    power = 2
    def __init__(self):
        self.start = 1
    @functools.cached_property
    def end(self):
        return 7
    @staticmethod
    def scaled(t):
        return 3 * t
    @classmethod
    def raised(cls):
        return cls.power + 5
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
        ("return 7", "return 8"),
        ("self.start = 1", "self.start = 1; print()"),
        ("return 3 * t", "return 4 * t"),
        ("cls.power + 5", "cls.power + 6"),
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


@pytest.mark.parametrize(
    "use",
    [
        "import lab.curves\ndef model(t): return lab.curves.decay(t)",
        "def model(t):\n    from lab.curves import decay\n    return decay(t)",
    ],
)
@pytest.mark.parametrize("place", ["own", "site-packages"])
def test_code_in_another_package_is_followed(use, place, tmp_path, monkeypatch):
    (folder := tmp_path / place / "lab").mkdir(parents=True)
    (folder / "__init__.py").touch()
    monkeypatch.syspath_prepend(folder.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def digest_with(power):
        (folder / "curves.py").write_text(f"POWER = {power}\ndef decay(t): return t**POWER")
        digests._sources.cache_clear()
        try:
            return digest_of(f"{use}\ncurve = model")
        finally:
            del sys.modules["lab"], sys.modules["lab.curves"]

    assert digest_with(-1) == digest_with(-1) != digest_with(-2)


def test_using_a_built_in_model_gives_one_digest_before_and_after_it_loads():
    script = (
        "import pbcm_dask as pb; from pbcm_dask.vocabulary.digests import digest\n"
        "def own(t, a): return pb.models.M1(t, a)\n"
        "before = digest(own); own(1, 1); assert digest(own) == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_distributions_are_known_by_their_shape_and_not_by_their_generator():
    low, high = (stats.rv_histogram((w, [0, 0.5, 1]), density=False) for w in ([9, 1], [1, 9]))
    assert digest(low) != digest(high)
    assert pb.models.M1.using(a=low()).record() != pb.models.M1.using(a=high()).record()
    before = digest(stats.norm, stats.gamma(2), low)
    stats.norm.rvs(), stats.gamma(2).cdf(1), low.rvs()
    assert (
        digest(stats.norm, stats.gamma(2), low) == before != digest(stats.norm, stats.gamma(3), low)
    )
