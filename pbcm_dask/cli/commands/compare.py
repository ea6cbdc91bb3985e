"""Decide which model produced the data in a file.

examples:
  pbcm compare recall.csv --models power exponential --x delay --y recall --trials 100
  pbcm compare recall.xlsx --models mine.py:decay M3 --x delay --counts correct --trials n \\
      --by subject --seed 1 --report recall.html
  pbcm compare means.csv --models power exponential --x delay --y recall --sd unknown --json
  pbcm compare trials.csv --models power exponential --x delay --y correct --pool \\
      --where "phase == 'test'"
  pbcm compare wide.csv --models power exponential --x delay=1,3,9 --counts k1 k3 k9 --trials 20
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...vocabulary.errors import InputError
from .. import workers
from ..data_options import add_data_options, data_arguments, number_or_name
lazy from ...comparison.compare import compare
lazy from ...fitting.search import Search
lazy from ...reporting.export import as_json, to_csv
lazy from ...reporting.report import report
lazy from ...reporting.report_files import destination, save
lazy from ...reporting.summary import summary
lazy from ..loading import load_model

_PASSED = (
    *("seed", "replicates", "loss", "criteria", "informed", "min_probability", "min_adequacy"),
    *("store", "reuse", "chunk", "patience"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models", nargs="+", required=True, metavar="MODEL", help="built-in names or file.py:name"
    )
    add_data_options(parser)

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
    add("--store", metavar="DIR", help="keep finished work here; the same command resumes it")
    workers.add_run_options(parser)
    workers.configure(parser, default="threads of this process")


def execute(options: argparse.Namespace) -> None:
    outputs, data = _outputs(options), data_arguments(options)
    passed = {name: value for name in _PASSED if (value := getattr(options, name)) is not None}
    models, prior = [load_model(name) for name in options.models], _weights(options.prior)
    with workers.if_asked(options):
        result = compare(models, **data, prior=prior, fit=Search(options.effort), **passed)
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


def _weights(pairs: list[str] | None) -> dict[str, Any] | None:
    named = (pair.rpartition("=") for pair in pairs or ())
    return {name: number_or_name(weight) for name, _, weight in named} or None
