"""Fit some of the points, and score the rest by the situation's loss."""

import numpy as np

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.losses import Data
from ..vocabulary.multinomial import Multinomial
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
    summed = np.zeros(case.data.size)
    for fold in folds:
        weight = np.broadcast_to(fold[:, None], y.shape).astype(float)
        fitted, scored = Data(y, 1 - weight), Data(y, weight)
        fits = case.situation.fit(problem, fitted, case.keys)
        total = problem.total_at(fits.values, scored, ~case.keys)
        if isinstance(loss, Gaussian) and unknown_sd:  # the sd is a prediction too
            variance = loss.best_variance(fits.total, fitted.points)
            summed += total / variance + fold.sum() / 2 * np.log(2 * np.pi * variance)
        elif case.situation.loss == "nll":
            summed += loss.report(total, scored)
        else:
            summed += total / np.sum(folds)
    return summed
