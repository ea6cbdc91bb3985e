"""The `pbcm` command. Each subcommand imports the library only when it runs, so help is instant."""

import argparse
import atexit
import gc
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
lazy from importlib.metadata import version

from ..vocabulary.errors import PbcmError
from . import commands

_EXIT_CODES = """exit codes:
  0    done (a verdict of "cannot say" is a result too)
  1    the system refused: a full disk, a file without permission
  2    bad arguments, data, model or store
  130  interrupted"""


def program() -> int:
    """`main` as a process of its own, which need not search its libraries for garbage."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "pbcm",
        description="Which of your models produced your data? See `pbcm COMMAND --help`.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in (module.name for module in pkgutil.iter_modules(commands.__path__)):
        command = import_module(f"{commands.__name__}.{name}")
        purpose, _, examples = str(command.__doc__).partition("\n\n")
        own = subparsers.add_parser(
            name,
            help=purpose,
            description=purpose,
            epilog=examples,
            formatter_class=parser.formatter_class,
        )
        command.configure(own)
        own.set_defaults(execute=command.execute)
    options = parser.parse_args(arguments)
    if options.version:
        print(version("pbcm-dask"))
        return 0
    if "execute" not in options:
        parser.error("choose a command")
    try:
        return options.execute(options) or 0
    except (PbcmError, OSError) as error:
        print(f"pbcm: {error}", file=sys.stderr)
        return 2 if isinstance(error, PbcmError) else 1
    except KeyboardInterrupt:
        print("pbcm: interrupted", file=sys.stderr)
        return 130
