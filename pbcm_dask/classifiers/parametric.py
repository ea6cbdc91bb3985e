"""The paper's parametric method, which treats both distributions as normal."""

from dataclasses import dataclass

import numpy as np

from ..vocabulary.arrays import Floats
from .boundaries import A, B, Boundaries, BoundaryRule
from .normal import Normal, log_ratio


@dataclass(frozen=True)
class Parametric(BoundaryRule):
    """Fit a normal distribution to each sample, and cut where the densities cross.

    Parameters
    ----------
    single_boundary : bool, default False
        Allow only one cut, even if one distribution is nested in the other.

    Examples
    --------
    >>> on_a, on_b = np.linspace(0, 3, 100), np.linspace(-3, 0.5, 100)
    >>> pb.classifiers.Parametric()(on_a, on_b, [2.0, -2.0])  # 1 is model A, and -1 is B
    array([ 1, -1])
    """

    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        normal_a, normal_b = Normal.of(a), Normal.of(b)
        if normal_a.sd == normal_b.sd:
            midpoint = (normal_a.mean + normal_b.mean) / 2
            return np.sign(normal_a.mean - normal_b.mean) * (delta - midpoint)
        if self.single_boundary:
            return better_crossing(normal_a, normal_b).decide(delta)
        return log_ratio(normal_a.log_density(delta), normal_b.log_density(delta))


def better_crossing(a: Normal, b: Normal) -> Boundaries:
    """Of the two crossings around the narrow normal, the one that faces the wide one's mean."""
    narrow, wide, wide_model = (a, b, B) if a.sd < b.sd else (b, a, A)
    side = 1 if wide.mean >= narrow.mean else -1
    if narrow.sd == 0:
        cut = np.nextafter(narrow.mean, side * np.inf)
    else:
        ratio, gap = narrow.sd / wide.sd, abs(wide.mean - narrow.mean) / wide.sd
        excess = -2 * np.log(max(ratio, np.finfo(float).tiny))
        # The root of z² - (ratio z - gap)² = excess, in a form that is stable for like sds.
        z = (gap**2 + excess) / (ratio * gap + np.sqrt(gap**2 + (1 - ratio**2) * excess))
        cut = narrow.mean + side * z * narrow.sd
    return Boundaries(np.array([cut]), side * wide_model)
