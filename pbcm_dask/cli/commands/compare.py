"""Decide which model produced the data in a file.

examples:
  pbcm compare recall.csv --models power exponential --x delay --y recall --trials 100
  pbcm compare recall.xlsx --models mine.py:decay M3 --x delay --counts correct --trials n \\
      --by subject --seed 1 --report recall.html
  pbcm compare means.csv --models power exponential --x delay --y recall --sd unknown --json
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...vocabulary.errors import InputError
lazy from ...comparison.compare import compare
lazy from ...fitting.search import Search
lazy from ...reporting.export import as_json, to_csv
lazy from ...reporting.report import report
lazy from ...reporting.report_files import destination, save
lazy from ...reporting.summary import summary
lazy from ...vocabulary.binomial import Binomial
lazy from ...vocabulary.gaussian import Gaussian
lazy from ...vocabulary.multinomial import Multinomial
lazy from ...vocabulary.noise import Runs
lazy from ...vocabulary.poisson import Poisson
lazy from ..loading import load_model


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="a CSV, TSV or Excel file with one row for each point")
    add(
        "--models", nargs="+", required=True, metavar="MODEL", help="built-in names or file.py:name"
    )
    add(
        "--x",
        nargs="+",
        required=True,
        metavar="COLUMN",
        help="predictors, as COLUMN or PREDICTOR=COLUMN",
    )
    response = parser.add_mutually_exclusive_group(required=True).add_argument
    response("--y", metavar="COLUMN", help="responses, on the models' scale")
    response("--counts", metavar="COLUMN", help="numbers of successes, instead of proportions")
    add("--by", metavar="COLUMN", help="give each participant a verdict")

    noises = parser.add_argument_group("noise (choose one; N is a number or a column)")
    noise = noises.add_mutually_exclusive_group().add_argument
    noise("--trials", metavar="N", help="binomial, with so many trials at each point")
    noise("--sd", nargs="+", metavar="N", help="Gaussian: N, a range LOW HIGH, or 'unknown'")
    noise("--poisson", action="store_true", help="counts of events")
    noise("--runs", metavar="N", help="simulators, with so many runs")
    noises.add_argument(
        "--dispersion", type=float, metavar="RHO", help="with --trials: beta-binomial"
    )
    noises.add_argument(
        "--groups", metavar="COLUMN", help="with --trials: multinomial in each group"
    )

    add = parser.add_argument_group("method").add_argument
    add("--seed", type=int, help="default: drawn, and reported")
    add("--replicates", type=int, metavar="N", help="data sets from each model (default: 1500)")
    add("--prior", nargs="+", metavar="MODEL=WEIGHT", help="default: equal weights")
    add("--loss", choices=["nll", "mse"], help="default: nll, where there is a likelihood")
    add("--criteria", nargs="*", metavar="NAME", help="such as bic cv mdl, or all")
    add(
        "--effort",
        type=int,
        default=1,
        metavar="N",
        help="how hard the fitter searches (default: 1)",
    )
    add("--informed", action="store_true", help="simulate near the data, not across the priors")
    add("--min-probability", type=float, metavar="P", help="needed to win (default: 0.9)")
    add("--min-adequacy", type=float, metavar="P", help="needed to win (default: 0.01)")

    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON instead of the summary")
    add("--report", metavar="FILE", help="write an HTML page with plots and a methods paragraph")
    add("--csv", metavar="FILE", help="write a table with a row for each participant and model")
    add("--save", metavar="PATH", help="keep the whole result, as NAME.nc or NAME.zarr")


def execute(options: argparse.Namespace) -> None:
    noise, outputs = _noise(options), _outputs(options)
    passed = (
        "y",
        "counts",
        "by",
        "seed",
        "replicates",
        "loss",
        "criteria",
        "informed",
        "min_probability",
        "min_adequacy",
    )
    result = compare(
        [load_model(name) for name in options.models],
        options.file,
        x={name.partition("=")[0]: name.split("=", 1)[-1] for name in options.x},
        noise=noise,
        prior=options.prior and _weights(options.prior),
        fit=Search(options.effort),
        progress=sys.stderr.isatty(),
        **{name: value for name in passed if (value := getattr(options, name)) is not None},
    )
    print(as_json(result) if options.json else summary(result), flush=True)
    for path, write in outputs.items():
        write(result, path)
        print(f"Wrote {path}", file=sys.stderr)


def _outputs(options: argparse.Namespace) -> dict[Path, Callable[..., Path]]:
    """Each place and its writer, checked now so that no computation is lost to a typo."""
    wanted: list[Any] = [(options.save, "result", save), (options.csv, "table", to_csv)]
    if options.report is not None:
        wanted.append((options.report, "report", report))
    data, outputs = Path(options.file).expanduser().resolve(), {}
    for given, kind, write in wanted:
        if given is None:
            continue
        if Path(given).expanduser().resolve() == data:
            raise InputError(f"{given} holds your data. Choose another name for the {kind}.")
        if (path := destination(given, kind)) in outputs:
            raise InputError(f"Two outputs are both called {given}. Give each its own name.")
        outputs[path] = write
    return outputs


def _noise(options: argparse.Namespace) -> Any:
    extras = (options.dispersion is not None) + (options.groups is not None)
    if extras > (options.trials is not None):
        raise InputError("--dispersion and --groups go with --trials, and not with each other.")
    if options.groups:
        return Multinomial(_setting(options.trials), options.groups)
    if options.trials:
        return Binomial(_setting(options.trials), options.dispersion or 0.0)
    if options.sd and len(options.sd) <= 2:
        first, *rest = map(_setting, options.sd)
        return Gaussian(None if first == "unknown" else (first, *rest) if rest else first)
    if options.poisson:
        return Poisson()
    if options.runs:
        return Runs(_setting(options.runs))
    raise InputError(
        "Say how noisy the data are: --trials N for proportions, --sd N, --sd LOW HIGH or "
        "--sd unknown for other measures, --poisson for counts, or --runs N for simulators."
    )


def _setting(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _weights(pairs: list[str]) -> dict[str, Any]:
    return {name: _setting(weight) for name, _, weight in (p.rpartition("=") for p in pairs)}
