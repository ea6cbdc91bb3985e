"""Where a parameter may lie, and how likely each value is."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit
lazy from scipy import stats

from .arrays import Floats
from .digests import digest
from .errors import InputError

# A distribution is kept as its quantiles, densest in the tails: SciPy's own quantile
# functions cost more than most models. Only 1e-9 of the mass lies beyond each end.
_LOGITS = np.linspace(logit(1e-9), -logit(1e-9), 8193)
_KINDS = "a (low, high) range, a scipy.stats distribution or a fixed number"


class Prior:
    """Draw a parameter from one distribution, and fit it within another range.

    The distribution generates simulated data, and is the prior of the marginal likelihood and of
    intervals. A plain range or distribution needs no `Prior` around it.

    Parameters
    ----------
    distribution : scipy.stats distribution or (low, high)
    fit : (low, high), optional
        Where best fits may lie. By default, wherever the distribution does.

    Examples
    --------
    >>> from scipy import stats
    >>> pb.models.M3.using(b=pb.Prior(stats.expon(0, 0.5), fit=(0, 10))).settings["b"]
    'expon(0, 0.5) fitted in (0, 10)'
    """

    low: float
    high: float
    label: str
    bounded: bool = True
    """False for a distribution without ends, whose limits are there only for the fitter."""
    quantiles: Floats | None = None
    """None if it is uniform between the limits."""

    def __init__(self, distribution: Any, fit: Any = None, *, name: str = "Prior") -> None:
        if hasattr(distribution, "support"):
            found = _from_distribution(name, distribution)
            self.low, self.high, self.label, self.bounded, self.quantiles = found
        else:
            self.low, self.high = _as_range(name, distribution)
            self.label = f"({self.low:.15g}, {self.high:.15g})"
        self.fit = None if fit is None else _as_range("fit", fit, "a (low, high) range")
        if self.fit:
            if self.fit[0] >= self.high or self.fit[1] <= self.low:
                raise InputError(f"No value from {self.label} lies within fit={fit!r}. Widen it.")
            self.quantiles = self.at(expit(_LOGITS))
            self.low, self.high = self.fit
            self.label += f" fitted in ({self.low:.15g}, {self.high:.15g})"

    def __repr__(self) -> str:
        return f"<Prior {self.label}>"

    def at(self, unit: Floats) -> Floats:
        """The values below which these shares of the prior lie."""
        if self.quantiles is None:
            return self.low + unit * (self.high - self.low)
        return np.interp(logit(unit), _LOGITS, self.quantiles)

    def share_below(self, value: Floats) -> Floats:
        """The inverse of `at`."""
        if self.quantiles is None:
            return (value - self.low) / (self.high - self.low)
        return expit(np.interp(value, self.quantiles, _LOGITS))

    @cached_property
    def width(self) -> float:
        """The size of a large move: the range, if the prior is uniform."""
        return 2 * float(np.ptp(self.at(np.array([0.25, 0.75]))))


def as_prior(name: str, given: Any) -> Prior:
    """Read a `(low, high)` range or a continuous `scipy.stats` distribution."""
    return given if isinstance(given, Prior) else Prior(given, name=name)


def _as_range(name: str, given: Any, kinds: str = _KINDS) -> tuple[float, float]:
    try:
        low, high = map(float, given)
    except TypeError, ValueError:
        raise InputError(f"{name} must be {kinds}, not {given!r}.") from None
    if not np.isfinite([low, high]).all():
        raise InputError(
            f"{name}={given!r} is not a finite range. For an unbounded parameter, give a "
            "scipy.stats distribution."
        )
    if low >= high:
        advice = f"To fix it, write {name}={low:g}." if low == high else "Put the lower end first."
        raise InputError(f"The range {name}={given!r} is empty or reversed. {advice}")
    return low, high


def _from_distribution(name: str, given: Any) -> tuple[float, float, str, bool, Floats]:
    quantile = given.ppf if hasattr(given, "ppf") else given.icdf
    quantiles = np.asarray(quantile(expit(_LOGITS)), float)
    middle = quantiles[4000:4200]
    if not (np.isfinite(quantiles).all() and (np.diff(middle) > 0).all()):
        raise InputError(f"The prior of {name} must be one valid, continuous distribution.")
    support = np.asarray(given.support(), float)
    low, high = np.where(np.isfinite(support), support, quantiles[[0, -1]])
    family = type(getattr(given, "dist", given))
    if hasattr(given, "dist") and family is type(getattr(stats, given.dist.name, None)):
        settings = [*map(str, given.args), *(f"{k}={v}" for k, v in sorted(given.kwds.items()))]
        label = f"{given.dist.name}({', '.join(settings)})"
    else:
        label = f"{family.__name__} {digest(quantiles.astype(np.float32))[:8]}"
    return float(low), float(high), label, bool(np.isfinite(support).all()), quantiles
