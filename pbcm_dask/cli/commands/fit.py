"""Fit models to the data in a file, without a cross-fit or a verdict.

examples:
  pbcm fit recall.csv --models power exponential --x delay --y recall --trials 100
  pbcm fit recall.csv --models M3 --x t --counts k --trials n --by subject --csv fits.csv
"""

import argparse

from ..data_options import add_data_options, add_models_option, data_arguments
from ..output_options import add_output_options, checked_outputs, deliver
lazy from ...comparison.fit import fit
lazy from ..loading import load_model


def configure(parser: argparse.ArgumentParser) -> None:
    add_models_option(parser)
    add_data_options(parser)
    add = parser.add_argument_group("method").add_argument
    add("--seed", type=int, help="default: drawn, and reported")
    add("--loss", choices=["nll", "mse"], help="default: nll, where there is a likelihood")
    add("--criteria", nargs="*", default=[], metavar="NAME", help="such as bic cv mdl, or all")
    add_output_options(parser)


def execute(options: argparse.Namespace) -> None:
    outputs, data = checked_outputs(options), data_arguments(options)
    passed = {name: getattr(options, name) for name in ("seed", "loss", "criteria")}
    deliver(fit([load_model(name) for name in options.models], **data, **passed), options, outputs)
