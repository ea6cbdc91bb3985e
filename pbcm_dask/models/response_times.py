"""Models of response times in seconds, alone or with a choice between options 0 and 1.

Each fits a share of guesses, the same in kind for all, so that a stray time costs every rival
alike. `model.using(lapse=0)` takes it out.
"""

from ..distributions.ex_gaussian import ExGaussian
from ..distributions.lba import LBA
from ..distributions.shifted_lognormal import ShiftedLogNormal
from ..distributions.wiener import Wiener
from ..vocabulary.arrays import Floats
from ..vocabulary.model import model

# Above 0, so that no time is impossible anywhere in the ranges.
_LAPSE = (0.0001, 0.1)
_NONDECISION = (0, 1)
_DIFFUSION = {"bound": (0.3, 4), "nondecision": _NONDECISION, "lapse": _LAPSE}
_DIFFUSION_FIXED = {"start": 0.5, "drift_sd": 0, "start_range": 0, "nondecision_range": 0}
_BALLISTIC = {"gap": (0.05, 4), "start_range": (0, 8), "nondecision": _NONDECISION, "lapse": _LAPSE}


@model(drift=(-6, 6), **_DIFFUSION, **_DIFFUSION_FIXED)
def diffusion(
    drift: float,
    bound: float,
    nondecision: float,
    start: float,
    drift_sd: float,
    start_range: float,
    nondecision_range: float,
    lapse: float,
) -> Wiener:
    """Ratcliff's (1978) diffusion model. To fit a bias or variability, give it a range.

    Examples
    --------
    >>> biased = pb.models.diffusion.using("biased", start=(0.2, 0.8), drift_sd=(0, 2))
    """
    return Wiener(
        drift,
        bound,
        nondecision,
        start,
        drift_sd=drift_sd,
        start_range=start_range,
        nondecision_range=nondecision_range,
        lapse=lapse,
    )


@model(gain=(0, 25), **_DIFFUSION, **_DIFFUSION_FIXED)
def proportional_diffusion(
    strength: Floats,
    gain: float,
    bound: float,
    nondecision: float,
    start: float,
    drift_sd: float,
    start_range: float,
    nondecision_range: float,
    lapse: float,
) -> Wiener:
    """`diffusion`, with a drift in proportion to the evidence for option 1, from -1 to 1."""
    variability = (drift_sd, start_range, nondecision_range)
    return diffusion.function(gain * strength, bound, nondecision, start, *variability, lapse)


@model(drift=(-8, 8), urgency=(0, 8), **_BALLISTIC)
def ballistic(
    drift: float, urgency: float, gap: float, start_range: float, nondecision: float, lapse: float
) -> LBA:
    """Brown and Heathcote's (2008) linear ballistic accumulator.

    `urgency` is the mean of the two drifts, and `drift` is option 1's lead. The threshold lies
    `gap` above the highest start. The drifts' standard deviation of 1 sets the scale.
    """
    drifts = [urgency - drift / 2, urgency + drift / 2]
    return LBA(drifts, start_range + gap, nondecision, start_range, lapse=lapse)


@model(gain=(0, 40), urgency=(0, 8), **_BALLISTIC)
def proportional_ballistic(
    strength: Floats,
    gain: float,
    urgency: float,
    gap: float,
    start_range: float,
    nondecision: float,
    lapse: float,
) -> LBA:
    """`ballistic`, with a lead in proportion to the evidence for option 1, from -1 to 1."""
    return ballistic.function(gain * strength, urgency, gap, start_range, nondecision, lapse)


@model(mu=(0.1, 2), sigma=(0.005, 0.8), tau=(0.005, 2), lapse=_LAPSE)
def ex_gaussian(mu: float, sigma: float, tau: float, lapse: float) -> ExGaussian:
    """A time alone, as a normal part plus an exponential one."""
    return ExGaussian(mu, sigma, tau, lapse=lapse)


@model(mu=(-3, 1.5), sigma=(0.05, 1.5), nondecision=_NONDECISION, lapse=_LAPSE)
def shifted_lognormal(
    mu: float, sigma: float, nondecision: float, lapse: float
) -> ShiftedLogNormal:
    """A time alone, as a fixed part plus a log-normal one."""
    return ShiftedLogNormal(mu, sigma, nondecision, lapse=lapse)
