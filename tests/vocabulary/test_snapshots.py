from types import ModuleType

import numpy as np
import pytest

import pbcm_dask as pb
from tests.small_study import files

WAYS = {
    "a name": ("X = 1", "X", "X = 2"),
    "a dict": ("X = {'a': [1]}", "X['a'][0]", "X['a'][0] = 2"),
    "an array": ("X = np.ones(2)", "X[0]", "X += 1"),
    "an object": ("class C: pass\nX = C(); X.a = 1", "X.a", "X.a = 2"),
    "a module": ("settings.a = 1", "settings.a", "settings.a = 2"),
    "a function": ("X = 1\ndef f(): return X", "f()", "X = 2"),
    "a default": ("X = [1]\ndef f(x=X): return x[0]", "f()", "X[0] = 2"),
    "a model": ("X = 1\n@pb.model()\ndef f(t): return X", "f(t)", "X = 2"),
}
SITUATION = pb.Situation([0.0], pb.Gaussian(1e-6))


@pytest.mark.parametrize(("setup", "reading", "change"), WAYS.values(), ids=WAYS)
def test_a_lazy_result_keeps_the_values_that_it_was_planned_with(setup, reading, change):
    notebook = {"__name__": "a_notebook", "pb": pb, "settings": ModuleType("settings")}
    model = f"@pb.model(a=(0, 1))\ndef shifted(t, a): return a * t + {reading}"
    exec(f"import numpy as np\n{setup}\n{model}", notebook)
    first = pb.crossfit([notebook["shifted"]], SITUATION, 1, seed=1)
    exec(change, notebook)
    second = pb.crossfit([notebook["shifted"]], SITUATION, 1, seed=1)
    assert [round(each.y.values.item(), 3) for each in (first, second)] == [1, 2]
    assert first.attrs["study"] != second.attrs["study"]


def test_a_model_that_remembers_its_results_resumes_its_own_store(tmp_path):
    known = {}

    @pb.model(a=(0, 1))
    def remembering(t, a):
        return a * t + known.setdefault(len(t), 0.5)

    def run():
        pb.run(pb.crossfit([remembering], SITUATION, 2, seed=1, store=tmp_path), progress=False)
        return files(tmp_path)

    assert run() == run()


def test_lazy_results_keep_the_constants_that_they_were_planned_with():
    @pb.model(a=(0, 1))
    def shifted(t, a):
        return a * t + shift

    situation, planned = pb.Situation([0.0], pb.Gaussian(1e-6)), []
    for shift in (1, 2):  # noqa: B007
        planned.append(pb.crossfit([shifted], situation, 1, seed=1))
    assert [round(each.y.values.item(), 3) for each in planned] == [1, 2]
    assert np.unique([each.attrs["study"] for each in planned]).size == 2
