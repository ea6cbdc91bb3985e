"""A proposal that can bend: each logit is drawn given those before it.

Its centre and its log scale are sums of smooth curves in the earlier logits, and its shape is a
histogram. A mixture of ellipses would need a component for each combination of bends.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Integers

_EDGES = expit(np.array([-np.inf, -5, -3.5, -2.4, -1.5, -0.7, 0, 0.7, 1.5, 2.4, 3.5, 5, np.inf]))
_WIDTHS = np.diff(_EDGES)
_CURVES = 4
_SPARE = 0.2
"""The share of each histogram that keeps its first, heavy-tailed shape."""


class Link(NamedTuple):
    """The distribution of one logit. Its weights apply to the curves of the earlier ones."""

    centre: Floats
    log_scale: Floats
    shares: Floats


class Chain(NamedTuple):
    mean: Floats
    sd: Floats
    links: list[Link]

    @classmethod
    def fitted(cls, places: Floats, weight: Floats) -> Self:
        """To places by (logit, sample), with weights that sum to 1."""
        mean = places @ weight
        sd = np.sqrt((places - mean[:, None]) ** 2 @ weight) + 1e-12
        standard, effective = (places - mean[:, None]) / sd[:, None], float(1 / (weight @ weight))
        curves = np.vstack([np.ones(len(weight)), *map(_curves, standard)])
        links = [
            _link(own, curves[: 1 + _CURVES * i], weight, effective)
            for i, own in enumerate(standard)
        ]
        return cls(mean, sd, links)

    def draw(self, count: int, variant: int) -> Floats:
        unit = sobol(len(self.links), count, variant)
        standard, curves = np.empty_like(unit), np.ones((1 + _CURVES * len(unit), count))
        for i, link in enumerate(self.links):
            known = curves[: 1 + _CURVES * i]
            share = np.interp(unit[i], np.append(0, link.shares.cumsum()), _EDGES)
            scale = np.exp(_log_scale(link.log_scale, known))
            standard[i] = link.centre @ known + scale * logit(share)
            curves[1 + _CURVES * i :][:_CURVES] = _curves(standard[i])
        return np.asarray(self.mean[:, None] + self.sd[:, None] * standard)

    def log_density(self, places: Floats) -> Floats:
        standard = (places - self.mean[:, None]) / self.sd[:, None]
        curves = np.vstack([np.ones(places.shape[1]), *map(_curves, standard)])
        log_density = np.full(places.shape[1], -np.log(self.sd).sum())
        for i, link in enumerate(self.links):
            known = curves[: 1 + _CURVES * i]
            log_scale = _log_scale(link.log_scale, known)
            share = expit((standard[i] - link.centre @ known) / np.exp(log_scale))
            log_density += _log_height(link, share) - log_scale
        return log_density


def _curves(standard: Floats) -> Floats:
    """A line and three soft hinges, so that any sum of them goes on straight."""
    return np.vstack([standard, np.sqrt(0.3 + (standard - np.array([[-1], [0], [1]])) ** 2)])


def _log_scale(weights: Floats, curves: Floats) -> Floats:
    return weights[0] + np.clip(weights[1:] @ curves[1:], -6, 6)


def _bin(share: Floats) -> Integers:
    return np.searchsorted(_EDGES[1:-1], share)


def _log_height(link: Link, share: Floats) -> Floats:
    return np.log((link.shares / _WIDTHS)[_bin(share)] * share * (1 - share))


def _link(own: Floats, curves: Floats, weight: Floats, effective: float) -> Link:
    """Regress the centre, then the size of its errors, and again with those sizes known."""
    scale = np.ones(len(own))
    for _ in range(2):
        centre = _regress(own, curves, weight / scale**2, effective)
        errors = own - centre @ curves
        size = np.log(np.abs(errors) + 0.3 * scale * (np.abs(errors) / scale @ weight) + 1e-12)
        log_scale = _regress(size, curves, weight, effective)
        log_scale[0] += np.log(
            0.7 * np.abs(errors) / np.exp(_log_scale(log_scale, curves)) @ weight + 1e-12
        )
        scale = np.exp(_log_scale(log_scale, curves))
    seen = np.bincount(_bin(expit(errors / scale)), weight, len(_WIDTHS))
    return Link(centre, log_scale, (1 - _SPARE) * seen + _SPARE * _WIDTHS)


def _regress(target: Floats, curves: Floats, weight: Floats, effective: float) -> Floats:
    """Weighted least squares. Curves that do not earn their place are shrunk towards 0."""
    weighted = curves * (weight / weight.sum())
    products, pull = weighted @ curves.T, weighted @ target
    ridge = np.append(0, np.full(len(curves) - 1, 1e-6))
    for _ in range(4):
        found = np.linalg.solve(products + np.diag(ridge), pull)
        left = weighted[0] @ (target - found @ curves) ** 2
        # All the curves of one logit stand or fall together.
        size = (found[1:] ** 2).reshape(-1, _CURVES).mean(axis=1).repeat(_CURVES)
        ridge[1:] = 1e-9 + 2 * left / effective / (size + 1e-12)
    return found
