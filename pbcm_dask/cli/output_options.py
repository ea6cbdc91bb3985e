"""The options that say how a result about observed data is shown and kept."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..vocabulary.errors import InputError
lazy from ..reporting.export import as_json, to_csv
lazy from ..reporting.report import report
lazy from ..reporting.report_files import destination, save
lazy from ..reporting.summary import summary

type Outputs = dict[Path, Callable[..., Path]]


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON instead of the summary")
    add("--report", metavar="FILE", help="write an HTML page with plots and a methods paragraph")
    add("--csv", metavar="FILE", help="write a table with a row for each participant and model")
    add("--save", metavar="PATH", help="keep the whole result, as NAME.nc or NAME.zarr")


def deliver(result: Any, options: argparse.Namespace, outputs: Outputs) -> None:
    print(as_json(result) if options.json else summary(result), flush=True)
    for path, write in outputs.items():
        write(result, path)
        print(f"Wrote {path}", file=sys.stderr)


def checked_outputs(options: argparse.Namespace) -> Outputs:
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
