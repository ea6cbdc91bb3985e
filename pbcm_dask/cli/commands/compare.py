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
from typing import Any

from .. import workers
from ..data_options import add_data_options, add_models_option, data_arguments, number_or_name
from ..output_options import add_output_options, checked_outputs, deliver
lazy from ...comparison.compare import compare
lazy from ...fitting.search import Search
lazy from ..loading import load_model

_PASSED = (
    *("seed", "replicates", "loss", "criteria", "informed", "min_probability", "min_adequacy"),
    "robust",
    *("store", "reuse", "chunk", "patience"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_models_option(parser)
    add_data_options(parser)

    add = parser.add_argument_group("method").add_argument
    add("--seed", type=int, help="default: drawn, and reported")
    add("--replicates", type=int, metavar="N", help="data sets from each model (usually 1500)")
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
    add(
        "--no-robust",
        dest="robust",
        action="store_false",
        help="take the noise and the ranges as stated, without checking the winner against others",
    )

    add_output_options(parser)
    add = parser.add_argument
    add("--store", metavar="DIR", help="keep finished work here; the same command resumes it")
    workers.add_run_options(parser)
    workers.configure(parser, default="threads of this process")


def execute(options: argparse.Namespace) -> None:
    outputs, data = checked_outputs(options), data_arguments(options)
    passed = {name: value for name in _PASSED if (value := getattr(options, name)) is not None}
    models, prior = [load_model(name) for name in options.models], _weights(options.prior)
    with workers.if_asked(options):
        result = compare(models, **data, prior=prior, fit=Search(options.effort), **passed)
    deliver(result, options, outputs)


def _weights(pairs: list[str] | None) -> dict[str, Any] | None:
    named = (pair.rpartition("=") for pair in pairs or ())
    return {name: number_or_name(weight) for name, _, weight in named} or None
