"""A classifier that sees the whole cross-fit, for any number of models."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax
lazy from scipy.optimize import minimize
lazy from sklearn.ensemble import ExtraTreesClassifier

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.errors import InputError, whole
from .difference import difference
from .shapes import Shapes

_MOST_TREE_CASES = 100_000
_CERTAIN = 30.0
"""A log Bayes factor beyond this says no more than this one does."""


class Cases(NamedTuple):
    """How each model fitted each data set. All arrays start with (data set, model)."""

    loss: Floats
    estimate: Floats
    """With a last axis of parameters, NaN for those that a model lacks."""
    evidence: Floats
    """The log marginal likelihood, or NaN."""
    y: Floats | None = None
    """The data themselves, by (data set, point)."""
    network: Floats | None = None
    """Log probabilities from a network that was trained on other data."""

    def take(self, rows: Any) -> Self:
        return type(self)(*(None if each is None else each[rows] for each in self))  # type: ignore[arg-type]

    @property
    def fitted(self) -> Flags:
        return np.asarray(np.isfinite(self.loss).all(axis=1))


@dataclass(frozen=True)
class Learned:
    """Bayes's rule where every model has a marginal likelihood, and otherwise extra trees.

    One forest sees the losses, their differences and ratios, and the fitted parameters. A second
    sees the shape of the data. In `compare`, a network that learned from the simulators' whole
    tables joins them. Their weights are fitted to out-of-bag votes, which also calibrates the
    probabilities.

    Parameters
    ----------
    trees : int, default 200
        The size of each forest, from 20 to 10,000.

    Examples
    --------
    >>> situation = pb.Situation([1, 2, 4, 8], pb.Binomial(50))
    >>> fits = pb.crossfit([pb.models.M1, pb.models.M2], situation, 50, seed=1)
    >>> scores = pb.recovery(fits, {"trees": pb.classifiers.Learned(50)}, nbs=30, nts=20)
    """

    trees: int = 200

    def __post_init__(self) -> None:
        whole("trees", self.trees, 20, 10_000)

    def train(self, cases: Cases, generator: Integers) -> Trained:
        """Learn from data sets whose generating model is known, by its position in `cases`."""
        cases, generator = cases.take(cases.fitted), generator[cases.fitted]
        counts = np.bincount(generator, minlength=cases.loss.shape[1])
        if counts.min() < 10:
            raise InputError(
                "Learned needs at least 10 fitted data sets of each model (NBS), not "
                f"{counts.min()}."
            )
        if np.isfinite(cases.evidence).mean() > 0.99:
            return Trained(counts)
        on_fits, votes = _grow(_features(cases), generator, self.trees // 2)
        opinions, on_data = [_log_odds(votes, counts)], None
        if cases.y is not None:
            shapes = Shapes.of(cases.y)
            forest, votes = _grow(shapes.features(cases.y), generator, self.trees // 2)
            opinions, on_data = [*opinions, _log_odds(votes, counts)], (shapes, forest)
        weights = _pool(np.stack(opinions + _network(cases), axis=-1), np.log(counts), generator)
        return Trained(counts, on_fits, on_data, weights)


class _Forest(NamedTuple):
    trees: Any
    quantiles: Floats

    def votes(self, features: Floats) -> Floats:
        return self.trees.predict_proba(_ranks(features, self.quantiles))


@dataclass(frozen=True)
class Trained:
    """What `Learned` has learned about one situation."""

    counts: Integers
    on_fits: _Forest | None = None
    """None where the marginal likelihood gives the probabilities."""
    on_data: tuple[Shapes, _Forest] | None = None
    weights: Any = None

    def probabilities(self, cases: Cases) -> Floats:
        """Each model's probability under equal priors, or NaN where a fit failed."""
        result, fitted = np.full(cases.loss.shape, np.nan), cases.fitted
        if fitted.any():
            result[fitted] = softmax(self._log_odds(cases.take(fitted)), axis=1)
        return result

    def _log_odds(self, cases: Cases) -> Floats:
        if not self.on_fits:
            return np.maximum(cases.evidence - cases.evidence.max(axis=1, keepdims=True), -_CERTAIN)
        votes = [self.on_fits.votes(_features(cases))]
        if self.on_data and cases.y is not None:
            shapes, forest = self.on_data
            votes.append(forest.votes(shapes.features(cases.y)))
        opinions = [_log_odds(each, self.counts) for each in votes]
        return np.stack(opinions + _network(cases), axis=-1) @ self.weights


def _network(cases: Cases) -> list[Floats]:
    """Beyond its training data a network is sure without reason, so its say is limited."""
    return [] if cases.network is None else [np.maximum(cases.network, -8)]


def _grow(features: Floats, generator: Integers, trees: int) -> tuple[_Forest, Floats]:
    """A forest, and its out-of-bag votes. Very many cases get larger leaves."""
    quantiles = np.sort(features[:: 1 + len(features) // 4096], axis=0)
    forest = ExtraTreesClassifier(
        trees,
        min_samples_leaf=max(6, min(10, len(features) // 10_000)),
        max_features=0.5 if features.shape[1] <= 64 else "sqrt",
        bootstrap=True,
        max_samples=min(len(features), _MOST_TREE_CASES),
        random_state=0,
    )
    ranks = _ranks(features, quantiles)
    return _Forest(forest, quantiles), _out_of_bag(forest.fit(ranks, generator), ranks)


def _features(cases: Cases) -> Floats:
    loss, models = cases.loss, cases.loss.shape[1]
    if models <= 8:
        first, second = (loss[:, side] for side in np.triu_indices(models, 1))
    else:
        first, second = loss, loss.min(axis=1, keepdims=True)
    delta = difference(first, second)
    ratio = delta / np.maximum(np.abs(first) + np.abs(second), 1e-300)  # ranks as the log ratio
    estimates = cases.estimate.reshape(len(loss), -1)
    return np.hstack([delta, ratio, loss, estimates[:, ~np.isnan(estimates).all(axis=0)]])


def _ranks(features: Floats, quantiles: Floats) -> np.ndarray:
    """Trees cut at random between a feature's extremes, which heavy tails would defeat."""
    ranks = [
        np.searchsorted(known, values) + np.searchsorted(known, values, side="right")
        for known, values in zip(quantiles.T, features.T, strict=True)
    ]
    return np.array(ranks, np.float32).T.copy()


def _out_of_bag(forest: Any, ranks: np.ndarray) -> Floats:
    """Each case's votes from the trees that did not see it, or the base rates if all did."""
    votes = np.full((len(ranks), forest.n_classes_), 1e-9)
    for tree, seen in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.bincount(seen, minlength=len(ranks)) == 0
        votes[unseen] += tree.predict_proba(ranks[unseen], check_input=False)
    return votes / votes.sum(axis=1, keepdims=True)


def _log_odds(votes: Floats, counts: Integers) -> Floats:
    """A forest's opinion by (data set, model), as if the models had been equally common."""
    odds = np.log((votes + 0.01) / counts)
    return odds - odds.max(axis=1, keepdims=True)


def _pool(opinions: Floats, base: Floats, generator: Integers) -> Floats:
    """The most probable weight of each opinion in a log-linear pool."""
    everyone, count = np.arange(len(generator)), opinions.shape[-1]
    centre, sd = np.full(count, 1 / count), 1.0 if count == 1 else 0.3

    def cost(weights: Floats) -> tuple[float, Floats]:
        logs, pull = log_softmax(opinions @ weights + base, axis=1), (weights - centre) / sd
        expected = np.einsum("nm,nms->s", np.exp(logs), opinions)
        slope = expected - opinions[everyone, generator].sum(axis=0) + pull / sd
        return pull @ pull / 2 - logs[everyone, generator].sum(), slope

    return np.asarray(minimize(cost, centre, jac=True, bounds=[(0, None)] * count).x)
