"""Fit some of the points, and score the rest by the situation's loss."""

from dataclasses import dataclass, replace

import numpy as np

from ..binding.simulator import Simulation
from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.binomial import Binomial
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.losses import Data, Loss, SquaredError
from ..vocabulary.multinomial import Multinomial
from ..vocabulary.noise import column
from .assessment import Assessment, Score, Withheld

FOLDS = 5


def alternate(case: Assessment) -> Score:
    """The first, third, fifth ... point predict those between."""
    return Score(_held_out(case, [_ranks(case) % 2 == 1]))


def forward(case: Assessment) -> Score:
    """The earlier half predicts the later."""
    ranks = _ranks(case)
    return Score(_held_out(case, [ranks >= len(ranks) / 2]))


def k_fold(case: Assessment) -> Score:
    """Every fifth point is predicted from the others, in turn."""
    ranks = _ranks(case)
    return Score(_held_out(case, [ranks % FOLDS == i for i in range(min(FOLDS, len(ranks)))]))


def _ranks(case: Assessment) -> Integers:
    """Points are ordered by their predictor if there is just one, and otherwise as given."""
    columns, points = list(case.situation.design.at_points().values()), len(case.data.y)
    if len(columns) == 1 and columns[0].shape == (points,):
        return np.argsort(np.argsort(columns[0], kind="stable"))
    return np.arange(points)


def _held_out(case: Assessment, folds: list[Flags]) -> Floats:
    problem, loss, y = case.problem, case.problem.loss, case.data.y
    if isinstance(case.situation.noise, Multinomial):
        raise Withheld("the categories of a multinomial are not independent points")
    unknown_sd = isinstance(loss, Gaussian) and loss.free_parameters
    needed = len(problem.model.priors) + unknown_sd
    if any((~fold).sum() < needed or not fold.any() for fold in folds):
        raise Withheld("too few points are left to fit")
    # An sd fitted to a few points is often near 0, and would punish the model that fits them best.
    judge: Loss = SquaredError() if unknown_sd else loss
    if isinstance(problem.source, Simulation) and isinstance(loss, Binomial):
        judge = _HalfCounted(loss.trials)
    summed, squared = np.zeros(case.data.size), isinstance(judge, SquaredError)
    for fold in folds:
        weight = np.broadcast_to(fold[:, None], y.shape).astype(float)
        fitted, scored = Data(y, 1 - weight), Data(y, weight)
        fits = case.situation.fit(problem, fitted, case.keys)
        total = replace(problem, loss=judge).total_at(fits.values, scored, ~case.keys)
        summed += total / np.sum(folds) if squared else loss.report(total, scored)
    return summed


@dataclass(frozen=True, eq=False)
class _HalfCounted(Binomial):
    """A simulated share of 0 or 1 is no certainty, so each outcome gets half a run more."""

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return super().terms((column(self.trials) * mean + 0.5) / (column(self.trials) + 1), y)
