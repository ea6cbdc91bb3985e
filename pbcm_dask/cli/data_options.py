"""The options that name the models, the data to read from a file, and how noisy those are."""

import argparse
from typing import Any

from ..vocabulary.errors import InputError
lazy from ..reading.pooling import check_choices, pool_trials
lazy from ..vocabulary.binomial import Binomial
lazy from ..vocabulary.categories import CategoryModel
lazy from ..vocabulary.gaussian import Gaussian
lazy from ..vocabulary.multinomial import Multinomial
lazy from ..vocabulary.noise import Runs
lazy from ..vocabulary.poisson import Poisson
lazy from .loading import load_model, load_task


def add_models_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models",
        nargs="+",
        required=True,
        metavar="MODEL",
        help="built-in names, file.py:name or file.eqn",
    )


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a CSV, TSV or Excel file")
    data = parser.add_argument_group("data (several columns of responses make a wide table)")
    add = data.add_argument
    add(
        "--x",
        nargs="+",
        metavar="COLUMN",
        help="predictors, as COLUMN, PREDICTOR=COLUMN or, in a wide table, PREDICTOR=1,3,6",
    )
    response = data.add_mutually_exclusive_group().add_argument
    response("--y", nargs="+", metavar="COLUMN", help="responses, on the models' scale")
    response("--counts", nargs="+", metavar="COLUMN", help="counts, instead of proportions")
    add("--task", help="for agents: a built-in name or file.py:name. --x then only renames")
    add("--block", nargs="+", metavar="COLUMN", help="restart the agents in each block")
    add("--by", metavar="COLUMN", help="treat each participant apart")
    add("--where", metavar="TEST", help="rows to keep, as in \"phase == 'test' and rt > 0.2\"")
    add(
        "--pool",
        nargs="*",
        type=float,
        metavar="QUANTILE",
        help="pool single trials of --y in each condition, into their mean or these quantiles",
    )

    noises = parser.add_argument_group(
        "noise (one, unless the models return a distribution; N is a number or a column)"
    )
    noise = noises.add_mutually_exclusive_group().add_argument
    noise("--trials", metavar="N", help="binomial, with so many trials at each point")
    noise("--sd", nargs="+", metavar="N", help="Gaussian: N, a range LOW HIGH, or 'unknown'")
    noise("--poisson", action="store_true", help="counts of events")
    noise("--runs", metavar="N", help="simulators, with so many runs")
    add = noises.add_argument
    add("--dispersion", type=float, metavar="RHO", help="with --trials: beta-binomial")
    add(
        "--groups",
        nargs="*",
        metavar="COLUMN",
        help="multinomial in each group; without --trials, the totals are those of --counts",
    )


def data_arguments(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords `data`, `x`, `y`, `counts`, `by`, `where` and `noise`."""
    y, counts = (c[0] if c and len(c) == 1 else c for c in (options.y, options.counts))
    is_wide = isinstance(y or counts, list)
    x = {name.partition("=")[0]: name.split("=", 1)[-1] for name in options.x or ()}
    x = {k: v.split(",") if is_wide and "," in v else v for k, v in x.items()}
    given = {"data": options.file, "x": x, "y": y, "by": options.by, "where": options.where}
    if options.task:
        unused = "counts", "pool", "trials", "sd", "poisson", "runs", "dispersion", "groups"
        if found := [name for name in unused if getattr(options, name) not in (None, False)]:
            raise InputError(f"--task cannot go with --{found[0]}.")
        return given | {"task": load_task(options.task), "block": options.block}
    if options.block:
        raise InputError("--block needs --task.")
    noises = options.trials, options.sd, options.runs, options.groups, options.dispersion
    no_noise = not options.poisson and all(each is None for each in (*noises, options.pool))
    if no_noise and (y or any(isinstance(load_model(m), CategoryModel) for m in options.models)):
        return given | {"counts": counts, "noise": None}  # the models bring their own
    if not (y or counts):
        raise InputError("One of --y, --counts and --task is required.")
    if options.pool is None:
        return given | {"counts": counts, "noise": _noise(options)}
    return _pooled(given, options)


def _pooled(given: dict[str, Any], options: argparse.Namespace) -> dict[str, Any]:
    """The noise describes the pooled table. Unless it is given, the trials are choices."""
    if not isinstance(given["y"], str) or options.poisson or options.groups is not None:
        raise InputError("--pool takes one column as --y, and neither --poisson nor --groups.")
    are_choices = not (options.sd or options.runs)
    if are_choices and (options.pool or options.trials not in (None, "1", "trials")):
        raise InputError(
            "--pool counts the trials, so leave --trials out. For quantiles, or measures other "
            "than 0 and 1, give --sd or --runs trials."
        )
    pooled = pool_trials(**given, quantiles=options.pool or None)
    if are_choices:
        check_choices(**given)
        noise = Binomial("trials", options.dispersion or 0.0)
    else:
        noise = _noise(options)
    x = [*given["x"], *["quantile"] * bool(options.pool)]
    return given | {"data": pooled, "x": x, "where": None, "counts": None, "noise": noise}


def _noise(options: argparse.Namespace) -> Any:
    if options.dispersion is not None and (options.groups is not None or not options.trials):
        raise InputError("--dispersion must go with --trials, and not with --groups.")
    if options.groups is not None:
        if options.sd or options.poisson or options.runs:
            raise InputError("--groups is for multinomial noise. Give it alone, or with --trials.")
        return Multinomial(
            options.trials and number_or_name(options.trials), options.groups or None
        )
    if options.trials:
        return Binomial(number_or_name(options.trials), options.dispersion or 0.0)
    if options.sd and len(options.sd) <= 2:
        first, *rest = map(number_or_name, options.sd)
        return Gaussian(None if first == "unknown" else (first, *rest) if rest else first)
    if options.poisson:
        return Poisson()
    if options.runs:
        return Runs(number_or_name(options.runs))
    raise InputError(
        "Say how noisy the data are: --trials N for proportions, --sd N, --sd LOW HIGH or "
        "--sd unknown for other measures, --poisson for counts, --groups for counts in "
        "categories, or --runs N for simulators."
    )


def number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
