import numpy as np
import pytest

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.fitting.generation import generate
from pbcm_dask.fitting.roughness import roughness
from pbcm_dask.numerics.tiles import quietly_on_one_core
from tests.examples import asymptote, delays, delta_rule, hyperbola, psychometric
from tests.fitting.hard import MISS, TUNED
from tests.fitting.shifted import Shifted, exponential, lognormal


@pytest.mark.parametrize("name", TUNED)
def test_steps_walls_and_tiny_rates_are_found_by_default(name):
    case = TUNED[name]
    stack = case.data(16)
    assert (case.ours(stack) < case.reference(stack, nodes=60_000) + MISS).all()


@pytest.mark.parametrize("name", ["insight", "shares", "exponential"])
def test_a_harder_search_does_not_depend_on_the_batch_either(name):
    case = TUNED[name]
    stack = case.data(12)
    apart = np.hstack([case.ours(part) for part in np.split(stack, [1, 4])])
    assert apart == pytest.approx(case.ours(stack), rel=1e-12)


def test_smooth_models_are_spared_the_harder_search():
    rewards = (np.random.default_rng(0).random(200) < 0.7) * 1.0
    smooth = dict.fromkeys([pb.models.M3, hyperbola, psychometric, asymptote], delays(20))
    for model, x in (smooth | {delta_rule: rewards}).items():
        found = roughness(bind(model, pb.Situation(x, pb.Binomial(1))))
        assert not found.broken.any()
        assert np.isnan(found.steep).all()


@pytest.mark.parametrize("density", [lognormal, exponential])
@pytest.mark.parametrize("second", [1e-3, 1e3], ids=["negative totals", "positive totals"])
def test_a_non_decision_time_is_found_in_any_unit(density, second):
    bound = Shifted(density, 60, second)
    with quietly_on_one_core():
        _, data = generate(bound, 1, range(20))
        ours, best = pb.Search()(bound, data).total, [bound.best_total(y) for y in data.y.T]
    assert (np.sign(ours) == np.sign(np.log(second))).all()
    assert (ours < np.add(best, MISS)).all()
