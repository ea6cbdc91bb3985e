"""The examples in the docstrings of public names run, with `pb` and `np` imported."""

import doctest
import inspect

import numpy as np
import pytest
from matplotlib import pyplot

import pbcm_dask as pb


def public(module, prefix="pb"):
    for name in module.__all__:
        if inspect.ismodule(found := getattr(module, name)):
            yield from public(found, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", inspect.getdoc(found) or ""


EXAMPLES = {name: text for name, text in public(pb) if ">>>" in text}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_docstrings_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    test = doctest.DocTestParser().get_doctest(EXAMPLES[name], {"pb": pb, "np": np}, name, None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    failed = runner.run(test).failed
    pyplot.close("all")
    assert not failed
