"""Compare practice models on several data sets, as Jastrzembski and Gluck did.

examples:
  pbcm paper prediction --seed 1                      (on synthetic schedules)
  pbcm paper prediction words.csv typing.csv --gaps gap1 gap2 --retention delay --y recall
  pbcm paper prediction spacing.csv --gaps gap --retention delay --y recall --trials 60 \\
      --unit hours --massed 0.05 --models GPE PPM1a PPM2 PPM3 PPE PavlikAnderson
"""

import argparse

from ..vocabulary.errors import InputError
lazy from ..paper.prediction import prediction
lazy from ..reporting.summary import summary
lazy from ..vocabulary.binomial import Binomial
lazy from .loading import load_model


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="one for each data set, with a row for each test")
    add("--gaps", nargs="+", metavar="COLUMN", help="times between practices (default: gap)")
    add("--retention", metavar="COLUMN", help="last practice to test (default: retention)")
    add("--y", metavar="COLUMN", help="performance (default: performance)")
    add("--unit", help="of the times: seconds, minutes, hours, days (the default) or weeks")
    add("--massed", type=float, metavar="TIME", help="the real length of a gap written as 0")
    add("--stability", metavar="NAME", help="a column, endpoints (the default) or stand_in")
    add("--models", nargs="+", metavar="MODEL", help="default: PPM1a PPM2 PPM3")
    add("--trials", metavar="N", help="a number or a column (default: Gaussian, unknown sd)")
    add("--replicates", type=int, metavar="N", help="data sets from each model (default: 600)")
    add("--seed", type=int, help="default: drawn, and reported")


def execute(options: argparse.Namespace) -> None:
    if not options.files and (options.gaps or options.retention or options.y):
        raise InputError(
            "Columns are named, but no file. Put the files before --gaps and --models."
        )
    trials = options.trials
    passed = ("gaps", "retention", "y", "unit", "massed", "stability", "replicates", "seed")
    result = prediction(
        options.files or None,
        options.models and [load_model(name) for name in options.models],
        noise=trials and Binomial(int(trials) if trials.isdecimal() else trials),
        **{name: value for name in passed if (value := getattr(options, name)) is not None},
    )
    print(summary(result))
