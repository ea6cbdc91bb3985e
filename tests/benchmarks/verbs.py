"""Every verb and command: python -m tests.benchmarks.verbs [python|shell|growth]."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import dask
import numpy as np
import xarray as xr
from scipy import integrate, optimize, special, stats
from sklearn.neighbors import NearestNeighbors

import pbcm_dask as pb
from tests.benchmarks.clock import cpu
from tests.examples import MURDOCK_T, MURDOCK_Y, MYUNG, synthetic
from tests.oracles import limits

EXAMPLES = Path(__file__).parents[2] / "examples"
X, TRIALS = np.geomspace(0.5, 30, 12), 60
NOISE = pb.Binomial(TRIALS)


# Neither model was used in tuning the fitter.
@pb.model(a=(0.3, 1), b=(0.02, 1))
def root_exponential(t, a, b):
    return a * np.exp(-b * np.sqrt(t))


@pb.model(half=(0.5, 20), slope=(0.3, 3))
def log_logistic(t, half, slope):
    return 1 / (1 + (t / half) ** slope)


@pb.simulator(a=(0.3, 1), b=(0.02, 1))
def coin_flips(t, a, b, runs, rng):
    return (rng.random((runs, len(t))) < a * np.exp(-b * np.sqrt(t))).mean(axis=0)


MODELS = [root_exponential, log_logistic]


def binomial(y, p):
    return -TRIALS * (special.xlogy(y, p) + special.xlog1py(1 - y, -p)).sum()


def beta_binomial(y, p):
    a, b = 19 * p, 19 - 19 * p
    return (special.betaln(a, b) - special.betaln(a + TRIALS * y, b + TRIALS * (1 - y))).sum()


def squares(y, mean):
    return ((y - mean) ** 2).sum()


NOISES = {
    "Binomial": (NOISE, binomial),
    "beta-binomial": (pb.Binomial(TRIALS, 0.05), beta_binomial),
    "Gaussian": (pb.Gaussian(0.05), squares),
    "Gaussian, unknown sd": (pb.Gaussian((0.01, 0.2)), squares),
    "Poisson": (pb.Poisson(), lambda y, m: (m - y * np.log(m)).sum()),
    "Multinomial": (pb.Multinomial(500), lambda y, m: -500 * y @ np.log(m / m.sum())),
}


def minimise(loss, y, function=root_exponential.function):
    bounds = limits(root_exponential)
    return optimize.minimize(
        lambda p: loss(y, function(X, *p)), bounds.mean(axis=0), bounds=bounds.T
    )


def metropolis(y, predict, swaps=1000):
    """One data set's walk, as people write it."""
    rng, (low, high) = np.random.default_rng(0), limits(root_exponential)
    here, level = rng.uniform(low, high), np.inf
    for _ in range(swaps):
        proposal = np.clip(here + 0.05 * rng.standard_normal(2), low, high)
        if (loss := squares(y, predict(X, *proposal))) < level * rng.random() ** (-2 / len(X)):
            here, level = proposal, loss


def quadrature(y):
    peak = minimise(binomial, y).fun
    return integrate.cubature(
        lambda p: np.exp(
            peak
            + TRIALS
            * (np.log(m := root_exponential(X, p[:, :1], p[:, 1:])) @ y + np.log1p(-m) @ (1 - y))
        ),
        *limits(root_exponential),
        rtol=0.05,
    )


def neighbours(fits, nts):
    a, b = pb.differences(fits).values[0, :, :, None]
    tests = np.vstack([a[:nts], b[:nts]])
    return [
        NearestNeighbors(n_neighbors=10).fit(s[nts:]).kneighbors(tests)[0].sum(1) for s in (a, b)
    ]


def mann_whitney(fits):
    (aa, ba), (ab, bb) = fits.loss.values
    return [
        stats.mannwhitneyu(*s, alternative="greater")
        for s in ((aa, ab), (bb, ba), (bb - ab, ba - aa))
    ]


def each(work, stack):
    return cpu(lambda: [work(y) for y in stack], 1) / len(stack)


def row(name, ours, peer="", theirs=None):
    ours()
    seconds = cpu(ours, 2)
    ratio = (
        ""
        if theirs is None
        else f"{theirs / seconds:.3g}"
        if theirs < 999 * seconds
        else f"{theirs / seconds:,.0f}"
    )
    print(f"| {name} | {seconds:.3g} | {peer} | {ratio} |", flush=True)


def computed(verb, *arguments, **options):
    return lambda: verb(*arguments, **options).compute()


def python():
    print("| call | CPU seconds | peer | its time over ours |\n|---|---|---|---|")
    stack = synthetic(root_exponential, X, NOISE, 100_000)
    one_fit = each(partial(minimise, binomial), stack[:200])
    for count in (1, 100, 100_000):
        row(
            f"`fit`, a stack of {count:,}",
            partial(pb.fit, root_exponential, X, stack[:count], NOISE),
            "L-BFGS-B loop",
            count * one_fit,
        )
    for name, (noise, loss) in NOISES.items():
        data = synthetic(root_exponential, X, noise, 10_000)
        row(
            f"`fit`, 10,000, {name}",
            partial(pb.fit, root_exponential, X, data, noise),
            "L-BFGS-B loop",
            10_000 * each(partial(minimise, loss), data[:100]),
        )
    walk = each(partial(metropolis, predict=root_exponential.function), stack[:10])
    row(
        "`fit`, 10,000, `Metropolis(1000)`",
        partial(pb.fit, root_exponential, X, stack[:10_000], fit=pb.Metropolis(1000)),
        "Python walk",
        10_000 * walk,
    )
    simulate = partial(coin_flips.function, runs=TRIALS, rng=np.random.default_rng(0))
    walk = each(partial(metropolis, predict=simulate), stack[:10])
    row(
        "`crossfit`, a simulator, 10,000",
        computed(pb.crossfit, [coin_flips], pb.Situation(X, pb.Runs(TRIALS)), 10_000, 1),
        "Python walk",
        10_000 * walk,
    )

    situation = pb.Situation(X, NOISE)
    for replicates in (100, 25_000):
        lazy = pb.crossfit(MODELS, situation, replicates, 1)
        row(
            f"`crossfit`, 2 x 2 x {replicates:,}: `loss`",
            lazy.loss.compute,
            "L-BFGS-B loop",
            4 * replicates * one_fit,
        )
    integral = each(quadrature, stack[:50])
    row("the same, with `evidence`", lazy.compute, "that, and `cubature`", 100_000 * integral)
    for name, fits in {
        "rmsd": 0,
        "r2": 0,
        "aic": 0,
        "bic": 0,
        "cv": 1,
        "cv_kfold": 5,
        "mdl": 0,
        "nml": 0,
    }.items():
        lazy = pb.crossfit(MODELS, situation, 2500, 1, [name])
        row(
            f"2 x 2 x 2,500 with `evidence` and `{name}`",
            lazy.compute,
            "that, and `cubature`",
            10_000 * (integral + fits * one_fit),
        )

    with tempfile.TemporaryDirectory() as folder:
        for replicates, nts in ((1100, 100), (100_000, 50_000)):
            store = f"{folder}/{replicates}.zarr"
            fits = pb.crossfit(MODELS, situation, replicates, 1, store=store).compute()
            row(
                f"`recovery`, k-NN, {replicates:,}",
                computed(pb.recovery, fits, {"k": pb.classifiers.KNN()}, nts=nts),
                "scikit-learn's neighbours",
                cpu(partial(neighbours, fits, nts)),
            )
            row(
                f"`recovery`, `Learned`, {replicates:,}",
                computed(pb.recovery, fits, {"L": pb.classifiers.Learned()}, nts=nts),
            )
            row(
                f"`hypotheses`, {replicates:,}",
                computed(pb.hypotheses, fits),
                "SciPy, 3 of the 5 tests",
                cpu(partial(mann_whitney, fits)),
            )
            row(
                f"`open` and load, {replicates:,}",
                computed(pb.open, store),
                "`open_zarr`, unchecked",
                cpu(computed(xr.open_zarr, store)),
            )
            row(
                f"`report` of that store, {replicates:,}",
                partial(pb.report, store, f"{folder}/page.html"),
            )
        compare = partial(pb.compare, MODELS, x=X, y=stack[0], noise=NOISE, seed=1)
        row("`compare`", compare, "its 6,000 fits and integrals", 6000 * (integral + one_fit))
        row("`report` of it", partial(pb.report, compare(), f"{folder}/page.html"))
    candidates = np.geomspace(0.1, 100, 12)
    row(
        "`best_design`, 4 of 12 points",
        partial(pb.best_design, MODELS, x=X[::3], noise=NOISE, candidates=candidates, seed=1),
    )


def wall(*command, tries=5, **environment):
    seconds = []
    for _ in range(tries):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def shell():
    print("| command | seconds | over the import |\n|---|---|---|")
    baseline = wall(sys.executable, "-c", "import xarray, dask.array, sklearn")
    pbcm = Path(sys.executable).with_name("pbcm")
    murdock = [pbcm, "compare", EXAMPLES / "murdock1961.csv", "--models", "power", "exponential"]
    murdock += ["--x", "seconds", "--y", "recall", "--trials", "trials", "--seed", "1"]
    with tempfile.TemporaryDirectory() as folder:
        store = f"{folder}/run.zarr"
        run = [
            pbcm,
            "run",
            EXAMPLES / "study.py",
            "--store",
            store,
            "--replicates",
            "1100",
            "--seed",
            "1",
        ]
        for name, seconds in {
            "importing xarray, dask.array and scikit-learn": baseline,
            "`pbcm --help`": wall(pbcm, "--help"),
            "`pbcm compare`, Murdock": wall(*murdock),
            "with `--criteria all`": wall(*murdock, "--criteria", "all"),
            "with `--report`": wall(*murdock, "--report", f"{folder}/page.html", tries=2),
            "the first time, while Numba compiles": wall(*murdock, tries=1, NUMBA_CACHE_DIR=folder),
            "`pbcm run examples/study.py`, 1,100 replicates": wall(*run, tries=1),
            "`pbcm status` of its store": wall(pbcm, "status", store, tries=2),
            "`pbcm report` of its store": wall(
                pbcm, "report", store, "-o", f"{folder}/r.html", tries=1
            ),
            "`pbcm paper all --quick`": wall(pbcm, "paper", "all", "--quick", tries=1),
        }.items():
            print(f"| {name} | {seconds:.2f} | {seconds / baseline:.2f} |")


def cross(points=12, replicates=2000, models=2, situations=1):
    names = (f"model {i}" for i in range(models))
    grid = pb.Grid(
        lambda n: pb.Situation(np.geomspace(0.5, 30, points), pb.Binomial(n)),
        n=range(60, 60 + situations),
    )
    return computed(
        pb.crossfit,
        [m.using(n) for m, n in zip(itertools.cycle(MODELS), names)],
        grid,
        replicates,
        1,
    )


def group(participants):
    y = (
        synthetic(MYUNG[0], MURDOCK_T, pb.Binomial(100), participants)
        if participants > 1
        else MURDOCK_Y
    )
    x, by = np.tile(MURDOCK_T, participants), np.arange(participants).repeat(6)
    return partial(pb.compare, MYUNG, x=x, y=y.ravel(), by=by, noise=pb.Binomial(100), seed=1)


def peak(work):
    tracemalloc.start()
    with dask.config.set(scheduler="synchronous"):
        work()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most


def growth():
    print("| from, to | the job grows | CPU time grows | peak memory grows |\n|---|---|---|---|")
    for name, job, small, large in (
        ("12 to 120 points", 10, cross(), cross(points=120)),
        ("2,000 to 20,000 replicates", 10, cross(), cross(replicates=20_000)),
        ("2 to 20 models", 100, cross(replicates=500), cross(replicates=500, models=20)),
        ("2 to 20 situations", 10, cross(situations=2), cross(situations=20)),
        ("1 to 200 participants", 200, group(1), group(200)),
        ("200 to 2,000 participants", 10, group(200), group(2000)),
    ):
        small()
        print(
            f"| {name} | {job} | {cpu(large, 1) / cpu(small, 2):.1f} | "
            f"{peak(large) / peak(small):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or ["python", "shell", "growth"]:
        globals()[name]()
