"""The paper's artificial study: every classifier on six pairs of known distributions."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import product

import dask.array as da
import numpy as np
import xarray as xr
from dask.delayed import delayed

from ..classifiers import KNN, Smooth, paper
from ..classifiers.rule import Rule
from ..execution.run import run
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError, whole
from ..vocabulary.streams import seed_for, settle_seed, stream
from . import published

Draw = Callable[[np.random.Generator, int], tuple[Floats, Floats]]

PAIRS: dict[str, Draw] = {
    "S1": lambda rng, n: (rng.normal(-5000, 3e6, n), rng.normal(1000, 3, n)),
    "S2": lambda rng, n: (rng.normal(0, 2, n), rng.normal(2, 2, n)),
    "S3": lambda rng, n: (rng.normal(100, 10, n), rng.uniform(-100, 1000, n)),
    "S4": lambda rng, n: (rng.normal(-70_000, 100_000, n), rng.uniform(-100_000, 0, n)),
    "S5": lambda rng, n: (rng.lognormal(0, 1, n), rng.lognormal(0, 1, n) + 2),
    "S6": lambda rng, n: (rng.normal(2.5, 4, n), rng.lognormal(0, 1.25, n)),
}
"""How to draw n differences from A's distribution and n from B's."""

RULES: dict[str, dict[str, Rule]] = {
    "estimated": paper() | {"Smooth": Smooth()},
    "single": paper(single_boundary=True) | {"Smooth": Smooth()},
}


def artificial(
    repetitions: int = 100,
    seed: int | None = None,
    *,
    nbs: int | Sequence[int] = (100, 1000, 10_000),
    nts: int | Sequence[int] = (100, 1000),
    progress: bool = False,
) -> xr.Dataset:
    """Run the PBCM paper's study of its classifiers on six pairs of known distributions.

    The defaults are the paper's.

    Parameters
    ----------
    repetitions : int
        How often each cell is drawn afresh.
    seed : int, optional
        By default one is drawn, and kept in the result.
    nbs, nts : int or list of int
        The numbers of training and of test differences from each distribution.
    progress : bool, default False
        Show a progress bar.

    Returns
    -------
    xarray.Dataset
        Means over repetitions, by boundaries, classifier, pair, nbs and nts. `accuracy` among
        decided cases and `cannot_say` are shares, with standard errors in `accuracy_se` and
        `cannot_say_se`. `runtime` is the processor time of a call, in seconds. `normalised_runtime`
        divides it by that of the slowest classifier and pair, as the paper does.

    Examples
    --------
    >>> pb.paper.artificial(2, seed=1, nbs=100, nts=10).sizes["pair"]
    6
    """
    repetitions, seed = whole("repetitions", repetitions), settle_seed(seed)
    nbs, nts = levels("nbs", nbs, least=KNN().k), levels("nts", nts, least=1)
    shape = repetitions, len(RULES), len(RULES["single"]), 3
    cells = [
        da.from_delayed(delayed(repeat)(*at, repetitions, seed), shape, float)
        for at in product(PAIRS, nbs, nts)
    ]

    labels = {"pair": list(PAIRS), "nbs": nbs, "nts": nts}
    runs = xr.DataArray(
        da.stack(cells).reshape(len(PAIRS), len(nbs), len(nts), *shape),
        dims=(*labels, "repetition", "boundaries", "classifier", "measure"),
        coords=labels
        | {
            "boundaries": list(RULES),
            "classifier": list(RULES["single"]),
            "measure": ["accuracy", "cannot_say", "runtime"],
        },
    ).to_dataset("measure")
    runs = run(runs, progress)

    study = runs.mean("repetition")
    for name in "accuracy", "cannot_say":
        count = runs[name].count("repetition")
        squares = ((runs[name] - study[name]) ** 2).sum("repetition")
        study[f"{name}_se"] = (squares / (count * (count - 1)).where(count > 1)) ** 0.5
    study["normalised_runtime"] = study.runtime / study.runtime.mean(["nbs", "nts"]).max()
    study = study.transpose("boundaries", "classifier", *labels)
    return study.assign_attrs(repetitions=repetitions, seed=seed)


def levels(name: str, sizes: int | Sequence[int], least: int) -> list[int]:
    checked = [whole(name, size, least) for size in np.atleast_1d(sizes).tolist()]
    if not checked or len(set(checked)) < len(checked):
        raise InputError(f"{name} must list one or more different sizes, not {sizes!r}.")
    return checked


def repeat(pair: str, nbs: int, nts: int, repetitions: int, seed: int) -> Floats:
    """One situation's scores, by repetition, boundaries, classifier and measure."""
    distinct = dict.fromkeys(rule for rules in RULES.values() for rule in rules.values())
    Smooth()([0], [1], 0)  # a first call may import a library, which is no part of the runtime
    runs = []
    for repetition in range(repetitions):
        rng = stream(seed_for(seed, pair, nbs, nts), repetition)
        (a, b), tests = PAIRS[pair](rng, nbs), np.array(PAIRS[pair](rng, nts))
        scores = {rule: score(rule, a, b, tests) for rule in distinct}
        runs.append([[scores[rule] for rule in rules.values()] for rules in RULES.values()])
    return np.array(runs)


def score(rule: Rule, a: Floats, b: Floats, tests: Floats) -> tuple[float, float, float]:
    """Accuracy, cannot-say rate and seconds, on a row of A's differences above a row of B's."""
    start = time.thread_time()
    decisions = rule(a, b, tests)
    seconds = time.thread_time() - start
    decided, correct = np.count_nonzero(decisions), np.count_nonzero(decisions == [[1], [-1]])
    return correct / decided if decided else np.nan, 1 - decided / tests.size, seconds


def beside_the_paper(study: xr.Dataset) -> str:
    """The result of `artificial` beside the paper's Tables 2 to 5, as plain text."""
    mean = study.mean(["nbs", "nts"])
    sections = [
        f"Artificial study: {study.attrs['repetitions']} repetitions, seed {study.attrs['seed']}, "
        f"NBS {study.nbs.values.tolist()}, NTS {study.nts.values.tolist()}.\n"
        "Each cell is ours / the paper's (Schultheis and Singhaniya: 100 repetitions,\n"
        "NBS [100, 1000, 10000], NTS [100, 1000]). Smooth is not in the paper."
    ]
    for number, boundaries, how in (
        (2, "estimated", "number of boundaries estimated"),
        (4, "single", "single boundary"),
    ):
        ours = mean.sel(boundaries=boundaries)
        sections += [
            f"Table {number}: percent correct among decided cases, {how}",
            table(100 * ours.accuracy, published.ACCURACY[boundaries], ".2f"),
            f"We could not say in at most {float(ours.cannot_say.max()):.2%} of a cell's cases.",
            f"Table {number + 1}: runtime as a share of the slowest cell's, {how}",
            table(ours.normalised_runtime, published.RUNTIME[boundaries], ".1e"),
        ]
    return "\n\n".join(sections)


def table(ours: xr.DataArray, theirs: dict, style: str) -> str:
    def with_mean(row: Iterable[float]) -> list[str]:
        values = list(row)
        return [format(value, style) for value in (*values, np.mean(values))]

    rows = [["", *PAIRS, "mean"]]
    for name in ours.classifier.values.tolist():
        left = with_mean(ours.sel(classifier=name).values)
        right = with_mean(theirs[name]) if name in theirs else ["-"] * len(left)
        rows.append([name, *(f"{a:>6}/{b:<6}" for a, b in zip(left, right, strict=True))])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        " ".join([name.ljust(widths[0]), *map(str.center, cells, widths[1:], strict=True)]).rstrip()
        for name, *cells in rows
    )
