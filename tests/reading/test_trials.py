"""Single trials, read for models that return a distribution."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.cli import main

MODEL = pb.models.diffusion.using(lapse=0.001)
TRIALS = pb.simulate(MODEL, 30, parameters={"drift": 0.3, "bound": 1.5}, participants=2, seed=1)
TRIALS = TRIALS[["participant", "choice", "rt"]]


def fit(table, y=("choice", "rt")):
    return pb.fit(MODEL, data=table, y=y, by="participant")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rt": lambda t: 1000 * t.rt}, "milliseconds"),
        ({"rt": lambda t: t.rt * 1000.0 ** (t.participant - 1)}, "milliseconds"),
        ({"rt": lambda t: t.rt * (2 * t.choice - 1)}, "sign codes the choice"),
        ({"choice": lambda t: t.choice + 1}, "'choice' is 2, but the models' options are 0 and 1"),
        ({"choice": lambda t: 2 * t.choice - 1}, "options are 0 and 1"),
        ({"choice": lambda t: np.where(t.choice, "up", "down")}, "options are 0 and 1"),
        ({"choice": lambda t: t.rt, "rt": lambda t: t.choice}, "List y in their order"),
    ],
)
def test_another_coding_or_unit_is_named(change, cause):
    with pytest.raises(pb.PbcmError, match=cause):
        fit(TRIALS.assign(**change))


def test_arrays_get_the_same_messages():
    with pytest.raises(pb.PbcmError, match="milliseconds"):
        pb.fit(MODEL, y=(TRIALS.choice, 1000 * TRIALS.rt))
    with pytest.raises(pb.PbcmError, match="degrees"):
        pb.fit(pb.models.mixture, [0, 90, 45], [3, 85, 50])


@pytest.mark.parametrize(("scale", "unit"), [(1, 1000), (1000, 1)])
def test_a_scipy_models_ranges_show_its_unit(scale, unit):
    model = pb.model(mean=(0.2 * scale, 2 * scale))(lambda mean: stats.lognorm(0.3, scale=mean))
    with pytest.raises(pb.PbcmError, match="milliseconds"):
        pb.fit(model, y=unit * TRIALS.rt)


def test_a_missing_column_of_responses_is_named():
    with pytest.raises(pb.PbcmError, match="a choice among 2 options and a time, but y has 1"):
        fit(TRIALS, y="rt")


def test_a_trial_that_lacks_either_response_is_dropped_and_counted():
    misses = pd.DataFrame({"participant": 1, "choice": [np.nan, 1], "rt": [0, np.nan]})
    clean, gappy = fit(TRIALS), fit(pd.concat([misses, TRIALS]))
    np.testing.assert_allclose(gappy.loss, clean.loss, atol=1e-4)
    assert gappy.dropped.values.tolist() == [2, 0]


def test_true_and_false_are_the_options_1_and_0(tmp_path):
    TRIALS.astype({"choice": bool}).to_csv(tmp_path / "synthetic.csv", index=False)
    np.testing.assert_allclose(fit(tmp_path / "synthetic.csv").loss, fit(TRIALS).loss, atol=1e-6)


def test_the_command_line_needs_neither_a_noise_nor_a_predictor(tmp_path, capsys):
    TRIALS.to_csv(file := tmp_path / "synthetic.csv", index=False)
    assert main(["fit", str(file), "--y", "choice", "rt", "--models", "diffusion"]) == 0
    assert "nondecision" in capsys.readouterr().out
