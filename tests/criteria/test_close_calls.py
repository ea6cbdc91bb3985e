import numpy as np
from scipy.special import softmax

from pbcm_dask.criteria.close_calls import too_close_to_call


def test_only_errors_that_could_cross_the_threshold_are_too_close_to_call():
    value = np.array([[2.1, 0, -30], [2.1, 0, -30], [9, 0, 0], [0, 0, 0], [np.nan, 0, 0]])
    error = np.array([[0.001], [0.1], [0.1], [0.1], [0.1]]).repeat(3, axis=1)
    close = too_close_to_call(value, error, 0.9)
    assert np.argwhere(close).tolist() == [[1, 0], [1, 1]]


def test_once_close_calls_are_settled_noise_decides_no_verdict():
    rng, prior = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    exact, error = rng.normal(0, 3, (2000, 3)), np.full((2000, 3), 0.1)
    rough = rng.normal(exact, error)
    close = too_close_to_call(rough + np.log(prior), error, 0.9)

    def wrong(each):
        named = softmax(np.array([each, exact]) + np.log(prior), axis=-1) >= 0.9
        return (named[0] != named[1]).any(axis=1).sum()

    assert wrong(rough) > 30
    assert wrong(np.where(close, exact, rough)) <= 1
    assert close.mean() < 0.25
