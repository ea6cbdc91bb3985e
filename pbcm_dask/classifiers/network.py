"""A small neural network that tells models apart by their simulated data sets, one to a row."""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, ndtri
lazy from sklearn.neural_network import MLPClassifier

from ..vocabulary.arrays import Floats, Integers

_QUANTILES = 1024
_BATCH = 256
_PENALTY = 4000
_RATES = (1e-2, 3e-3, 5e-4)
_STEPS_AT_A_RATE = 800
_MOST_EPOCHS_AT_A_RATE = 30


class NormalScores(NamedTuple):
    """Turns data into uncorrelated standard normal values, whatever their units and tails."""

    quantiles: Floats
    whitening: Floats

    @classmethod
    def of(cls, y: Floats) -> Self:
        sample = y[:: 1 + len(y) // 16384]
        quantiles = np.quantile(sample, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, axis=0)
        scores = cls(quantiles, np.eye(y.shape[1]))(sample)
        variance, axes = np.linalg.eigh(np.atleast_2d(np.cov(scores.T)))
        return cls(quantiles, axes / np.sqrt(variance + 1e-3))

    def __call__(self, y: Floats) -> Floats:
        scores, normal = np.empty(y.shape), ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        for point, known in enumerate(self.quantiles.T):
            levels, which = np.unique(known, return_inverse=True)  # counts and caps tie
            middle = np.bincount(which, normal) / np.bincount(which)
            scores[:, point] = np.interp(y[:, point], levels, middle)
        return scores @ self.whitening


class Network(NamedTuple):
    scores: NormalScores
    fitted: Any
    counts: Integers

    @classmethod
    def trained(cls, samples: list[Floats]) -> Self:
        """On each model's data sets. The steps are few and fixed, so large tables cost no more."""
        y, counts = np.vstack(samples), np.array([len(each) for each in samples])
        order, scores = np.random.default_rng(0).permutation(len(y)), NormalScores.of(y)
        inputs, batch = scores(y[order]).astype(np.float32), min(_BATCH, len(y))
        epochs = int(np.clip(round(_STEPS_AT_A_RATE * batch / len(y)), 1, _MOST_EPOCHS_AT_A_RATE))
        network = MLPClassifier(
            (64, 64), alpha=_PENALTY / len(y), batch_size=batch, max_iter=epochs
        )
        network.set_params(random_state=0, shuffle=False, warm_start=True, n_iter_no_change=10**6)
        model = np.arange(len(samples)).repeat(counts)[order]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of not converging
            for rate in _RATES:
                network.set_params(learning_rate_init=rate).fit(inputs, model)
        return cls(scores, network, counts)

    def log_probabilities(self, y: Floats) -> Floats:
        """By (data set, model), under equal priors.

        In double precision, since single precision would show each data set's place in a batch.
        """
        *hidden, (weights, offset) = zip(self.fitted.coefs_, self.fitted.intercepts_, strict=True)
        values = self.scores(y)
        for inner, bias in hidden:
            values = np.maximum(values @ inner + bias, 0)
        odds = values @ weights + offset
        odds = np.hstack([0 * odds, odds]) if odds.shape[1] == 1 else odds
        return log_softmax(odds - np.log(self.counts), axis=1)
