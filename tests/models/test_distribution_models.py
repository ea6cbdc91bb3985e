"""The built-in models that return a distribution."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose
from scipy import optimize, stats

from pbcm_dask import models

STRENGTH = {"strength": np.array([-0.5, 0, 0.1, 1])}
TARGET = {"target": np.array([-3, 0, 1, 3.0])}
ITEMS = {"non_target_1": np.array([nan, 2, -1, 0]), "non_target_2": np.array([nan, nan, 2, 1])}
CHOICES, TIMES = np.array([0, 1, 1, 0]), np.array([0.01, 0.4, 2, 60])
CASES = [
    *((m, {}, (CHOICES, TIMES)) for m in (models.diffusion, models.ballistic)),
    (models.proportional_diffusion, STRENGTH, (CHOICES, TIMES)),
    (models.proportional_ballistic, STRENGTH, (CHOICES, TIMES)),
    *((m, {}, (TIMES,)) for m in (models.ex_gaussian, models.shifted_lognormal)),
    *((m, TARGET, (np.zeros(4),)) for m in (models.mixture, models.variable_precision)),
    (models.swap, TARGET | ITEMS, (np.zeros(4),)),
]


def at(model, values, x):
    return model(**x, **dict(zip(model.parameters, values, strict=True)))


@pytest.mark.parametrize(("model", "x", "y"), CASES)
def test_stray_responses_are_possible_all_over_the_ranges_singly_or_in_a_batch(model, x, y):
    rng, shape = np.random.default_rng(0), (len(model.parameters), 40)
    values = model.space.at(np.hstack([rng.random(shape), rng.integers(0, 2, shape)]))
    singly = np.column_stack([at(model, column, x).logpdf(*y) for column in values.T])
    batch = at(model, values, {name: column[:, None] for name, column in x.items()})
    assert singly.min() > -30
    assert_allclose(batch.logpdf(*(column[:, None] for column in y)), singly, atol=1e-8)
    assert np.isfinite(batch.rvs((4, 80), random_state=0)).all()


@pytest.mark.parametrize("model", [models.proportional_diffusion, models.proportional_ballistic])
def test_positive_strength_favours_option_one(model):
    middle = model.space.at(np.full(len(model.parameters), 0.3))
    choice, _ = at(model, middle, {"strength": np.array([-0.5, 0, 0.5])}).rvs((2000, 3), 0)
    assert_allclose(choice.mean(axis=0), [0, 0.5, 1], atol=0.1)


def test_swaps_are_shared_among_the_items_that_are_present():
    def near(item):
        return stats.vonmises(8, item).pdf(1.5)

    recalled = [
        near(-3),
        0.7 * near(0) + 0.3 * near(2),
        0.7 * near(1) + 0.15 * (near(-1) + near(2)),
        0.7 * near(3) + 0.15 * (near(0) + near(1)),
    ]
    report = models.swap(**TARGET, **ITEMS, concentration=8, guess=0.2, swap=0.3)
    assert_allclose(np.exp(report.logpdf(1.5)), 0.8 * np.array(recalled) + 0.2 / (2 * np.pi))


def fitted(model, x, y):
    """The highest log likelihood, and the parameters there."""

    def loss(unit):
        values = model.space.at(unit.reshape(len(unit), -1))
        logs = at(model, values, {k: v[:, None] for k, v in x.items()})
        return -logs.logpdf(*(column[:, None] for column in y)).sum(axis=0)

    ranges = [(0, 1)] * len(model.parameters)
    best = optimize.differential_evolution(
        loss, ranges, vectorized=True, updating="deferred", polish=False, tol=0, atol=0.01, rng=0
    )
    return -best.fun, dict(zip(model.parameters, model.space.at(best.x), strict=True))


def test_one_fast_guess_barely_moves_diffusion_against_the_ballistic_model():
    def lead(rivals, y):
        return fitted(rivals[0], {}, y)[0] - fitted(rivals[1], {}, y)[0]

    truth = models.diffusion(drift=1, bound=1.5, nondecision=0.4, lapse=0)
    clean = truth.rvs(300, random_state=1)
    spoiled = np.append(clean[0], 0), np.append(clean[1], 0.05)
    rivals = models.diffusion, models.ballistic
    assert abs(lead(rivals, spoiled) - lead(rivals, clean)) < 1
    bare = [each.using(lapse=0) for each in rivals]
    assert abs(lead(bare, spoiled) - lead(bare, clean)) > 10


def test_people_swap_items_at_set_size_six(reference_data):
    table = pd.read_csv(reference_data / "bays2009.csv").query("set_size == 6")
    x = {name: table[name].to_numpy() for name in table if "target" in name}
    y = (table["response"].to_numpy(),)
    assert fitted(models.swap, x, y)[0] > fitted(models.mixture, {"target": x["target"]}, y)[0] + 10
