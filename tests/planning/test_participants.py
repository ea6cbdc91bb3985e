import numpy as np
import pytest
from scipy.special import ndtr

import pbcm_dask as pb
from pbcm_dask.planning.group_search import CANNOT_SAY, RIGHT, fewest_people
from tests.examples import MYUNG


@pytest.mark.parametrize("ceiling", [1, 0.9])
def test_the_size_that_is_found_has_the_power_for_the_worst_generator(ceiling):
    def power(people):
        return ceiling * ndtr(0.45 * people**0.5 - 2.2)

    def simulate(generator, size, numbers):
        chance = power(size * (3, 1)[generator])
        return np.where(rng.random(len(numbers)) < chance, RIGHT, CANNOT_SAY)

    rng = np.random.default_rng(1)
    errors = np.array([power(fewest_people(simulate, 2, 0.8, 250, 300)[0]) - 0.8 for _ in range(8)])
    assert abs(errors.mean()) < 0.025
    assert np.mean(abs(errors) < 0.05) >= 0.75


def test_a_hopeless_plan_is_given_up_after_few_groups():
    asked = []

    def simulate(generator, size, numbers):
        asked.extend(numbers)
        return [CANNOT_SAY] * len(numbers)

    size, (curve,) = fewest_people(simulate, 1, 0.8, 250, 300)
    assert (size, len(asked) < 80, curve.chances[CANNOT_SAY] > 0.9) == (300, True, True)


def test_simulators_that_one_person_tells_apart_need_the_fewest_people():
    @pb.simulator(p=(0.6, 0.9))
    def falling(x, p, runs, rng):
        return rng.binomial(runs, p / x) / runs

    @pb.simulator(p=(0.6, 0.9))
    def flat(x, p, runs, rng):
        return rng.binomial(runs, p, len(x)) / runs

    options = {"population": {"flat": {"p": 0.7}}, "groups": 20, "fit": pb.Search(rows=256)}
    plan = pb.participants_needed([falling, flat], [1, 4], pb.Binomial(80), seed=1, **options)
    assert (plan.participants, plan.generator.values.tolist()) == (3, ["flat"])


@pytest.mark.parametrize("population", [{}, {"w1": 0.5}, {"power": 0.5}, "pilot.nc"])
def test_a_population_must_name_models_and_their_parameters(population):
    with pytest.raises(pb.PbcmError, match="The models are power, exponential"):
        pb.participants_needed(MYUNG, [1, 4], pb.Binomial(20), population=population)
