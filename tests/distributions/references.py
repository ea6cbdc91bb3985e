"""Slow, plain densities that share nothing with the package's."""

import numpy as np
from scipy import special, stats


def rule(edges, order=12):
    """Gauss-Legendre nodes and weights on each interval between edges."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


def wiener(choice, t, v, a, w, sv=0.0, terms=20, dtype=np.longdouble):
    """Long series, as Navarro and Fuss (2009) and Blurton and colleagues (2017) print them."""
    t, v, a, w = (np.asarray(x, dtype) for x in (t, v, a, w))
    t, v, a, w = np.broadcast_arrays(t, np.where(choice, -v, v), a, np.where(choice, 1 - w, w))
    u = t / a**2
    with np.errstate(all="ignore"):
        images = sum((w + 2 * k) * np.exp(-2 * k * (k + w) / u) for k in range(-terms, terms + 1))
        modes = sum(
            k * np.sin(k * np.pi * w) * np.exp(-(k * k - 1) * np.pi**2 * u / 2)
            for k in range(1, terms)
        )
        early = np.log(images) - w**2 / (2 * u) - np.log(2 * np.pi * u**3) / 2
        late = np.log(np.pi * modes) - np.pi**2 * u / 2
    spread = 1 + sv**2 * t
    tilt = ((a * w * sv) ** 2 - 2 * a * v * w - v**2 * t) / (2 * spread) - np.log(spread) / 2
    # The series change over elsewhere than ours do, so that each also checks the other.
    return (np.where(u < 0.3, early, late) + tilt - 2 * np.log(a)).astype(float)


def variable_wiener(choice, t, v, a, w, sv, sw, st, panels=12):
    """Brute-force quadrature over the start and the decision time."""
    times, by_time, starts, by_start = np.array([t]), 1.0, np.array([w]), 1.0
    if st:
        ends = np.geomspace(max(t - st / 2, 1e-6 * (t + st / 2)), t + st / 2, 2 * panels)
        times, by_time = rule(np.union1d(ends, np.linspace(ends[0], ends[-1], panels)[1:-1]))
        by_time = by_time / st
    if sw:
        starts, by_start = rule(w - sw / 2 * np.cos(np.linspace(0, np.pi, panels)))
        by_start = by_start / sw
    logs = wiener(choice, times[:, None], v, a, starts, sv, terms=6, dtype=float)
    return special.logsumexp(logs, b=np.outer(by_time, by_start))


def lba(choice, t, drifts, b, start_range, sd):
    """Quadrature over each accumulator's start, in logs."""
    ends = np.geomspace(1e-7, 0.5, 40)
    shares, weights = rule(np.r_[0, ends, 1 - ends[-2::-1], 1])
    rate, total = (b - start_range * shares) / t, 0.0
    for k, v in enumerate(drifts):
        normal = stats.truncnorm(-v / sd, np.inf, v, sd)
        logs = normal.logpdf(rate) + np.log(rate / t) if k == choice else normal.logcdf(rate)
        total += special.logsumexp(logs, b=weights)
    return total


def variable_precision(error, precision, variation):
    """A fine trapezoid rule in log kappa, with all that lies below it taken as uniform."""
    logs, step = np.linspace(-30, 18, 24_001, retstep=True)
    kappa = np.exp(logs)
    ratio = special.i1e(kappa) / special.i0e(kappa)
    gamma = stats.gamma(variation**-2, scale=precision * variation**2)
    terms = gamma.logpdf(kappa * ratio) + np.log(kappa**2 * (1 - ratio**2) * step)
    terms += kappa * (np.cos(error) - 1) - np.log(special.i0e(kappa))
    terms[0] = np.logaddexp(terms[0] - np.log(2), gamma.logcdf(kappa[0] * ratio[0]))
    return special.logsumexp(terms) - np.log(2 * np.pi)
