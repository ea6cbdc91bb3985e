"""Show how much of a store is done, by factor. It only reads, so it is safe during a run.

examples:
  pbcm status run.zarr
  pbcm status run.zarr --check
"""

import argparse
import time

lazy from ...storage.completion import progress

_MOST_LEVELS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="DIR")
    parser.add_argument("--check", action="store_true", help="read every cell, to find damage")


def execute(options: argparse.Namespace) -> None:
    found = progress(options.store, options.check)
    state = "complete" if found.done == found.total else "unfinished"
    print(f"{options.store}: {found.result}, {state}: {_share(found.done, found.total).lstrip()}")
    if found.damaged:
        print(f"Damaged cells: {found.damaged:,}. Run the study again to mend them.")
    if found.done:
        print(
            f"Last written {time.strftime('%Y-%m-%d %H:%M:%S %Z', time.localtime(found.written))}"
        )
    print()
    for stage, counts in found.stages.items():
        print(f"{stage:<10}{_share(*counts)}")
    for factor, levels in found.levels.items():
        print(f"\n{factor}")
        width = max(len(str(level)) for level in levels)
        for level, counts in list(levels.items())[:_MOST_LEVELS]:
            print(f"  {level!s:<{width}}  {_share(*counts)}")
        if rest := list(levels.values())[_MOST_LEVELS:]:
            print(f"  {len(rest):,} more levels  {_share(*map(sum, zip(*rest, strict=True)))}")


def _share(done: int, total: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{100 * done // total:>3}% ({done:,} of {total:,} cells)"
