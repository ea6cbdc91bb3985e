"""Write one HTML page about a store or a saved result.

examples:
  pbcm report run.zarr
  pbcm compare recall.csv --models power exponential --x delay --y recall --trials 100 \\
      --save recall.nc
  pbcm report recall.nc -o supplement.html
"""

import argparse
from pathlib import Path

lazy from ...reporting.report import report


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("result", metavar="STORE_OR_SAVED_RESULT", help="a Zarr folder or a netCDF file")
    add("-o", "--output", metavar="FILE", help="default: beside it, ending in .html")


def execute(options: argparse.Namespace) -> None:
    source = Path(options.result).absolute()
    print(report(options.result, options.output or source.parent / f"{source.stem}.html"))
