"""The simulators' shared table, against simulating every proposal.

python -m tests.benchmarks.tables PART [FOLDER]

estimates  the default fitter against exact Metropolis with 1,000 swaps
recovery   table and exact cross-fits on a reduced grid
study      the whole paper, and its cost against that of --exact
learned    Learned against k-NN on the accumulators; needs the FOLDER of `study`
verdicts   adequacy and calibration of `compare` for simulators
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dask
import numpy as np
import xarray as xr

import pbcm_dask as pb
from pbcm_dask import models
from pbcm_dask.classifiers import KNN, EquidistantSearch, Learned

SEED = 1


def recovered(rates):
    return 100 * (rates.accuracy.fillna(0) * (1 - rates.cannot_say) + rates.cannot_say / 2)


def estimates(folder):
    """Mean squared errors of the estimates, simulated again with 20 times the runs."""
    accumulators = models.choice_design(54), 1500, 100
    for model, x, runs, count in [
        (models.LCA, *accumulators),
        (models.LA, *accumulators),
        (models.CA, *accumulators),
        (models.CC, models.grammar_design(20), 30, 40),
        (models.PARSER, models.grammar_design(20), 30, 80),
    ]:
        noise = pb.Runs(runs)
        raw = pb.crossfit([model], pb.Situation(x, noise), count, SEED).squeeze().compute()
        y, exact = raw.y.values, pb.Metropolis(1000, exact=True)
        found = {
            "exact": pb.fit(model, x, y, noise, fit=exact, seed=SEED).estimate[0],
            "fit": pb.fit(model, x, y, noise, seed=SEED).estimate[0],
            "best row": raw.estimate,
        }
        again = {name: _again(model, x, 20 * runs, y, each.values) for name, each in found.items()}
        theirs = again.pop("exact")
        for name, ours in again.items():
            # The floor keeps a perfect fit from ruling the mean of the logarithms.
            floor = 1e-5 * (y**2).mean(axis=1) + 1e-6
            logs = np.log((ours + floor) / (theirs + floor))
            print(
                f"{model.name:7}{name:9} of exact's loss: mean {ours.mean() / theirs.mean():.2f}, "
                f"geometric mean {np.exp(logs.mean()):.2f} (log se {logs.std() / count**0.5:.2f}); "
                f"better on {np.mean(ours < 0.99 * theirs):.0%}, "
                f"worse on {np.mean(ours > 1.01 * theirs):.0%} of {count}",
                flush=True,
            )


def _again(model, x, runs, y, estimates):
    values = (dict(zip(model.parameters, each, strict=True)) for each in estimates)
    means = [
        model(**x, **each, runs=runs, rng=np.random.default_rng(n)) for n, each in enumerate(values)
    ]
    return ((means - y) ** 2).mean(axis=1)


def recovery(folder):
    """Both see the same data. 200 replicates train the rules, and 200 test them."""
    rules = {"k-NN": KNN(10), "E-search-1000": EquidistantSearch(1000), "Learned": Learned()}
    for study, at in (pb.paper.choice, (18, 150)), (pb.paper.grammar, (4, 5)):
        rates = []
        for exact in False, True:
            fits = study(400, SEED, folder / f"{study.__name__}-{exact}.zarr", exact=exact)
            fits = pb.run(fits.sel(ndp=at[0], nl=at[1]), progress=False).compute()
            rates.append(pb.recovery(fits, rules, nbs=200, nts=200).compute().squeeze("nbs"))
        both = xr.concat(rates, xr.Variable("fit", ["table", "exact"]))
        table, exact = recovered(both)
        z = (table - exact) / np.sqrt((table * (100 - table) + exact * (100 - exact)) / 400)
        print(f"{study.__name__}, NDP {at[0]}, NL {at[1]}: percent recovered, over the pairs")
        print(recovered(both).mean("pair").to_series().unstack(["classifier", "fit"]).round(1))
        print(
            "k-NN cannot say:", both.cannot_say.sel(classifier="k-NN").mean("pair").values.round(2)
        )
        print(f"{int((abs(z) > 2).sum())} of {z.size} cells differ by over 2 standard errors")


def study(folder):
    """`folder` must be new: a resumed study would cost less."""
    folder.mkdir()
    command = [sys.executable, "-c", "from pbcm_dask.cli import main; exit(main())"]
    options = ["--seed", str(SEED), "--store", folder, "--out", folder / "figures"]
    subprocess.run([*command, "paper", "all", "--workers", "2", *options], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = used.ru_utime + used.ru_stime
    print(f"{seconds:.0f} CPU seconds; the largest process took {used.ru_maxrss / 2**20:.2f} GB")

    exact = 0.0
    for each, sample in (pb.paper.grammar, 2), (pb.paper.choice, 6):
        fits = each(sample, SEED, exact=True).loss.sel(swaps=100)
        start = time.process_time()
        fits.compute()
        exact += (time.process_time() - start) * (1100 / sample) * (11 + 101 + 1001) / 101
    print(f"--exact: {exact / 3600:.0f} CPU hours for its fits alone, {exact / seconds:.0f} times")


def learned(folder):
    """Each eleventh of the replicates tests rules that trained on the other 1,000."""
    fits = pb.open(folder / "choice" / "fits.zarr").sel(ndp=54, nl=1500).compute()
    rules = {"k-NN": KNN(10), "Learned": Learned()}
    folds = [
        recovered(pb.recovery(fits.roll(replicate=-100 * fold), rules, nbs=1000).compute())
        for fold in range(11)
    ]
    rates = xr.concat(folds, "fold").squeeze("nbs")
    print(rates.mean("fold").to_series().unstack(["classifier", "pair"]).round(1))
    gain = rates.sel(classifier="Learned") - rates.sel(classifier="k-NN")
    print("gain by swaps:", gain.mean(["fold", "pair"]).values.round(1))
    by_fold = gain.mean(["swaps", "pair"])
    print(f"gain {by_fold.mean():.1f}, se {by_fold.std(ddof=1) / 11**0.5:.1f}")


def verdicts(folder):
    """Fresh data sets, each a participant of one `compare`."""
    x, rng = models.choice_design(18), np.random.default_rng(SEED)
    fine = {"step_size": 0.2, "max_steps": 200, "sd": (0.2, 1), "threshold": (0.5, 2)}
    for title, compared in {
        "the paper's": [models.LA, models.CA],
        "finer steps": [models.LA.using(**fine), models.CA.using(**fine)],
    }.items():
        count, y = 300, []
        for model in compared:
            for values in model.space.at(rng.random((4, count))).T:
                given = dict(zip(model.parameters, values, strict=True))
                y.append(model(**x, **given, runs=150, rng=rng))
        result = pb.compare(
            compared,
            x={name: np.tile(column, len(y)) for name, column in x.items()},
            y=np.ravel(y),
            by=np.arange(len(y)).repeat(18),
            noise=pb.Runs(150),
            min_adequacy=0.05,
            seed=SEED,
        )
        true = xr.DataArray(np.arange(2).repeat(count), dims="participant")
        p = result.adequacy.isel(model=true).values
        claimed = result.probability.max("model").values
        right = (result.probability.argmax("model") == true).values
        bins = np.array_split(np.argsort(claimed), 5)
        error = np.mean([abs(claimed[b].mean() - right[b].mean()) for b in bins])
        print(
            f"{title}: true model inadequate in {np.mean(p < 0.05):.1%} at 5% and "
            f"{np.mean(p < 0.01):.1%} at 1%; claimed {claimed.mean():.1%}, right {right.mean():.1%}"
            f", calibration error {100 * error:.1f} points; at 0.9 or more, claimed "
            f"{claimed[claimed >= 0.9].mean():.1%}, right {right[claimed >= 0.9].mean():.1%}",
            flush=True,
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (estimates, recovery, study, learned, verdicts)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, dask.config.set(scheduler="synchronous"):
        parts[sys.argv[1]](Path(sys.argv[2] if sys.argv[2:] else f"{scratch}/stores"))
