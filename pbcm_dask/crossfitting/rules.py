"""Every kind of rule, behind one face: train on some replicates, then choose a model for others."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from ..classifiers.difference import difference
from ..classifiers.learned import Cases, Learned, Trained
from ..criteria.catalogue import CRITERIA
from ..storage.schema import Cell
from ..vocabulary.arrays import Decisions, Floats, Integers
from ..vocabulary.errors import InputError

UNDECIDED = -1


def among(fits: Cell, models: list[int], replicates: slice) -> Cell:
    """One situation's arrays by (generator, fitter, replicate), cut to some of each."""
    cut = {
        name: fits[name][:, :, replicates][np.ix_(models, models)]
        for name in fits.keys() & {"loss", "estimate", "evidence", "score", "network"}
    }
    cut |= {name: fits[name][models, replicates] for name in fits.keys() & {"y"}}
    return cut | {name: fits[name][models] for name in fits.keys() & {"mdl_penalty"}}


def choose(rule: Any, known: Cell, unknown: Cell, criteria: list[str]) -> Integers:
    """The position of the model chosen for each data set of `unknown`, or `UNDECIDED`."""
    if isinstance(rule, Learned):
        rule = train(rule, known)
    if isinstance(rule, Trained):
        choice = best(rule.probabilities(cases(unknown)))
    elif isinstance(rule, str):
        choice = best(merit(rule, unknown, criteria))
    else:
        choice = _undefeated(rule, known["loss"], _by_data_set(unknown["loss"]))
    failed = np.isnan(_by_data_set(unknown["loss"])).any(axis=1)
    return np.where(failed, UNDECIDED, choice).reshape(len(unknown["loss"]), -1)


class Record(NamedTuple):
    """How a rule did on test cases: the one scorer."""

    confusion: Floats
    """The share of each generator's cases (down) given to each model (across)."""
    cases: int
    """Of each generator."""

    @classmethod
    def of(cls, choice: Integers) -> Self:
        return cls((choice[..., None] == np.arange(len(choice))).mean(axis=1), choice.shape[1])

    @property
    def cannot_say(self) -> tuple[float, float]:
        """The share left undecided, and its standard error."""
        share = max(0.0, round(1 - self.confusion.sum(axis=1).mean(), 12))
        return share, np.sqrt(share * (1 - share) / (self.cases * len(self.confusion)))

    @property
    def accuracy(self) -> tuple[float, float]:
        """The share correct among the decided cases, and its standard error."""
        decided = self.confusion.sum()
        share = min(self.confusion.trace() / decided, 1.0)
        return share, np.sqrt(share * (1 - share) / (decided * self.cases))

    @property
    def guessing(self) -> Floats:
        """The confusion if each undecided case is shared equally among the models."""
        undecided = 1 - self.confusion.sum(axis=1, keepdims=True)
        return self.confusion + undecided.clip(0) / len(self.confusion)

    @property
    def recovery(self) -> tuple[float, float]:
        """The share correct with those guesses, and its standard error."""
        right = self.guessing.diagonal()
        return right.mean(), np.sqrt((right * (1 - right)).mean() / (self.cases * len(right)))


def train(rule: Learned, known: Cell) -> Trained:
    models, _, replicates = known["loss"].shape
    return rule.train(cases(known), np.arange(models).repeat(replicates))


def cases(fits: Cell) -> Cases:
    evidence = fits.get("evidence", np.full_like(fits["loss"], np.nan))
    y = np.concatenate(fits["y"]) if "y" in fits else None
    network = _by_data_set(fits["network"]) if "network" in fits else None
    loss, estimate = _by_data_set(fits["loss"]), _by_data_set(fits["estimate"])
    return Cases(loss, estimate, _by_data_set(evidence), y, network)


def merit(criterion: str, fits: Cell, criteria: list[str]) -> Floats:
    """A criterion's scores by (data set, model), turned so that more is better."""
    scores = (
        fits["score"][..., criteria.index(criterion)] if criterion in criteria else fits[criterion]
    )
    if criterion == "mdl" and misorders(fits):
        scores = np.full_like(scores, np.nan)
    return _by_data_set(scores) * (1 if CRITERIA[criterion].larger_is_better else -1)


def misorders(fits: Cell) -> bool:
    """Whether MDL's approximation charges some model less than one with fewer parameters.

    It does below a minimum sample size (Heck, Moshagen and Erdfelder, 2014).
    """
    size, penalty = (~np.isnan(fits["estimate"])).any(axis=(0, 2)).sum(axis=1), fits["mdl_penalty"]
    return bool(((size[:, None] > size) & (penalty[:, None] < penalty)).any())


def _by_data_set(array: Floats) -> Floats:
    moved = np.moveaxis(array, 1, 2)
    return moved.reshape(moved.shape[0] * moved.shape[1], *moved.shape[2:])


def best(merits: Floats) -> Integers:
    """A tie, or any missing merit, is no decision."""
    second, first = np.sort(merits, axis=1)[:, -2:].T
    clear = (difference(second, first) > 0) | (np.isinf(first - second) & (first > second))
    return np.where(clear, merits.argmax(axis=1), UNDECIDED)


def _undefeated(rule: Callable[..., Decisions], known: Floats, loss: Floats) -> Integers:
    """A rule for two models chooses among more only a model that beats each of the others."""
    wins = np.zeros(loss.shape, int)
    for a, b in itertools.combinations(range(len(known)), 2):
        samples = [difference(known[source, a], known[source, b]) for source in (a, b)]
        delta = difference(loss[:, a], loss[:, b])
        valid = ~np.isnan(delta)
        answers = np.asarray(rule(*(s[~np.isnan(s)] for s in samples), delta[valid]))
        signs = answers.dtype != bool and np.isin(answers, (-1, 0, 1)).all()
        if answers.shape != (valid.sum(),) or not signs:
            raise InputError(
                f"The classifier {rule!r} must answer +1, -1 or 0 for each difference."
            )
        wins[valid, a] += answers > 0
        wins[valid, b] += answers < 0
    return np.where(wins.max(axis=1) == len(known) - 1, wins.argmax(axis=1), UNDECIDED)
