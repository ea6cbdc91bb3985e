import numpy as np
import pytest

import pbcm_dask as pb
from pbcm_dask.classifiers import KNN, Learned
from pbcm_dask.classifiers.learned import Cases
from tests.examples import MEMORY, delays
from tests.oracles import binomial_evidence, calibration_error

X, REPLICATES = delays(5), 2000


@pytest.fixture(scope="module")
def fits():
    return pb.crossfit(MEMORY, pb.Situation(X, pb.Binomial(100)), REPLICATES, seed=3).compute()


@pytest.fixture(scope="module")
def cases(fits):
    by_data_set = fits.transpose("generator", "replicate", ...)
    return Cases(*(np.concatenate(by_data_set[k].values) for k in ("loss", "estimate", "evidence")))


TRUTH = np.arange(3).repeat(REPLICATES)
KNOWN = np.arange(3 * REPLICATES) % REPLICATES < 1000


def probabilities(cases, known=KNOWN):
    return Learned().train(cases.take(known), TRUTH[known]).probabilities(cases.take(~KNOWN))


def test_its_probabilities_are_those_of_bayes_rule(fits, cases):
    y = np.concatenate(fits.y.values)[~KNOWN][::10]
    exact = np.exp([binomial_evidence(model, X, y, 100, 2**14) for model in MEMORY]).T
    assert (
        np.abs(probabilities(cases)[::10] - exact / exact.sum(axis=1, keepdims=True)).mean() < 0.02
    )


@pytest.mark.parametrize("evidence", [1, np.nan], ids=["with evidence", "without"])
def test_it_is_calibrated_on_fresh_data(cases, evidence):
    found = probabilities(cases._replace(evidence=cases.evidence * evidence))
    assert calibration_error(found, TRUTH[~KNOWN]) < 0.03


def test_a_model_with_fewer_training_cases_is_not_thought_rarer(cases):
    blind = cases._replace(evidence=cases.evidence * np.nan)
    fewer = KNOWN & ((TRUTH > 0) | (np.arange(len(TRUTH)) < 400))
    assert probabilities(blind, fewer).mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.04)


@pytest.mark.parametrize("dropped", [[], ["evidence"]])
def test_it_beats_k_nn(fits, dropped):
    rules = {"k-NN": KNN(10), "Learned": Learned()}
    scores = pb.recovery(fits.drop_vars(dropped), rules, 1000, 1000).compute()
    knn, learned = (scores.accuracy * (1 - scores.cannot_say) + scores.cannot_say / 2).mean(
        ["nbs", "pair"]
    )
    assert learned > knn + 0.02


def test_too_few_cases_are_refused(fits):
    with pytest.raises(pb.PbcmError, match="at least 10"):
        pb.recovery(fits, {"Learned": Learned()}, nbs=5).compute()
