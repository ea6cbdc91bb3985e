import numpy as np
import pandas as pd
import pytest

import pbcm_dask as pb

LAG, REPS = np.tile([1.0, 2, 4, 8, 16], 3), np.repeat([1.0, 2, 4], 5)


@pb.model(c=(0, 1), d=(0, 1))
def power(lag, reps, c, d):
    return 0.3 * reps**c * lag**-d


@pb.model(c=(0, 1), d=(0, 1))
def decay(reps, lag, c, d):
    return 0.3 * reps**c * np.exp(-d * lag)


@pb.model(d=(0, 1))
def optional(lag, d, repetitions=1.0):
    return 0.3 * repetitions * lag**-d


def fit(models, **x):
    return pb.fit(models, x, decay(REPS, LAG, 0.6, 0.2))


def test_columns_reach_arguments_by_name_in_any_letter_case():
    table = pd.DataFrame({"Lag": LAG, "Reps": REPS, "y": decay(REPS, LAG, 0.6, 0.2).round(3)})
    options = {"noise": pb.Binomial(1000), "replicates": 30, "criteria": [], "seed": 1}
    result = pb.compare([power, decay], table, x=["Lag", "Reps"], y="y", **options)
    assert result.estimate.sel(model="decay").values == pytest.approx([0.6, 0.2], abs=0.01)
    assert "by their order" not in pb.summary(result)


def test_a_match_by_order_is_stated():
    found = fit(decay, practices=REPS, delay=LAG)
    assert found.estimate.values[0] == pytest.approx([0.6, 0.2])
    assert "decay takes reps from 'practices', lag from 'delay'" in " ".join(
        pb.summary(found).split()
    )


def test_an_argument_before_a_named_predictor_may_go_by_order():
    assert fit(decay, lag=LAG, practices=REPS).estimate.values[0] == pytest.approx([0.6, 0.2])


@pytest.mark.parametrize(
    ("models", "columns", "message"),
    [
        ([power, decay], "a b", "'power' would take lag from the column 'a', but 'decay' would"),
        (
            [pb.model(c=(0, 1))(lambda lag, c, d: lag)],
            "lag spare",
            "take d from the column 'spare'",
        ),
        (
            [pb.model(d=(0, 1))(lambda lag, c, d: lag)],
            "lag spare",
            "take c from the column 'spare'",
        ),
        ([pb.model(c=(0, 1))(lambda t, c, d: t)], "lag spare", "take d from the column 'spare'"),
        ([pb.model(c=(0, 1))(lambda n, t, c: t), power], "lag reps", "'power' takes that column"),
        ([optional], "lag reps", "No model uses the column 'reps'.* repetitions"),
        ([pb.models.M1], "t reps", "No model uses the column 'reps'"),
        ([pb.models.M1.using(a=1)], "T t_", "could both be t"),
    ],
)
def test_a_doubtful_match_is_refused_naming_both_sides(models, columns, message):
    with pytest.raises(pb.PbcmError, match=message):
        fit(models, **dict(zip(columns.split(), (LAG, REPS), strict=True)))


def test_an_endless_factor_is_refused_before_it_is_listed():
    def levels():
        yield from range(10**6)
        pytest.fail("the levels were read far beyond the limit")

    for given in levels(), range(10**10):
        with pytest.raises(pb.PbcmError, match="limit of 100,000"):
            pb.Grid(lambda a: None, a=given)
