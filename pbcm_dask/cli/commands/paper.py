"""Repeat the papers' studies, and print our results beside theirs.

examples:
  pbcm paper all --quick                                   (a first look)
  pbcm paper all --seed 1 --store paper --out figures      (the same command resumes it)
  pbcm paper choice --exact --store paper --cluster slurm.yaml --workers 64
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...vocabulary.errors import InputError
from .. import prediction, workers
lazy from ... import paper
lazy from ...paper import analyse, with_papers_violations
lazy from ...paper.artificial import artificial, beside_the_paper
lazy from ...reporting.paper_figures import artificial_figures, study_figures
lazy from ...reporting.paper_findings import findings

_STUDIES = {
    "artificial": "the twelve classifiers on six pairs of known distributions",
    "memory": "the retention models M1, M2 and M3",
    "grammar": "the grammar learners CC and PARSER",
    "choice": "the accumulators LCA, LA and CA",
    "all": "these four: the whole PBCM paper",
}
_SIMULATED = ("grammar", "choice")


def configure(parser: argparse.ArgumentParser) -> None:
    studies = parser.add_subparsers(title="studies", metavar="STUDY", dest="study", required=True)
    for name, purpose in _STUDIES.items():
        own = studies.add_parser(name, help=purpose, description=f"Run {purpose}.")
        add = own.add_argument
        own.set_defaults(exact=False, store=None)
        add("--quick", action="store_true", help="a small version, for a first look")
        if name in (*_SIMULATED, "all"):
            add("--exact", action="store_true", help="simulate each proposal: tens of core-hours")
        add("--seed", type=int, help="default: the store's own, or drawn and reported")
        if name != "artificial":
            add("--store", type=Path, metavar="DIR", help="keep the work here, and resume it")
        add("--out", type=Path, metavar="DIR", help="draw the figures into this folder")
        workers.configure(own)
    purpose, _, examples = str(prediction.__doc__).partition("\n\n")
    prediction.configure(
        studies.add_parser(
            "prediction",
            help="the practice models of the prediction paper",
            description=purpose,
            epilog=examples,
            formatter_class=parser.formatter_class,
        )
    )


def execute(options: argparse.Namespace) -> None:
    if options.study == "prediction":
        return prediction.execute(options)
    names = list(_STUDIES)[:-1] if options.study == "all" else [options.study]
    cognitive = [name for name in names if name != "artificial"]
    if cognitive and (options.cluster or options.scheduler) and not options.store:
        raise InputError("On a cluster, give --store a folder that all workers can see.")
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="pbcm-paper-") as scratch:
        # Planning comes first, so that a store of another study is refused before any work.
        stores = {
            name: _folder(name, options.store or Path(scratch), options) for name in cognitive
        }
        fits = {name: _planned(name, store, options) for name, store in stores.items()}
        with workers.started(options):
            if "artificial" in names:
                _artificial(options)
            if fits:
                _cognitive(fits, stores, options)
    return None


def _folder(name: str, store: Path, options: argparse.Namespace) -> Path:
    return store / (
        name + "-exact" * (options.exact and name in _SIMULATED) + "-quick" * options.quick
    )


def _planned(name: str, store: Path, options: argparse.Namespace) -> Any:
    exact = {"exact": options.exact} if name in _SIMULATED else {}
    return getattr(paper, name)(
        None, options.seed, store / "fits.zarr", quick=options.quick, **exact
    )


def _artificial(options: argparse.Namespace) -> None:
    print("The artificial study", file=sys.stderr)
    size: Any = {"repetitions": 5, "nbs": (100, 1000), "nts": 100} if options.quick else {}
    study = artificial(seed=options.seed, progress=True, **size)
    print(beside_the_paper(study), end="\n\n", flush=True)
    _save(artificial_figures(study.attrs["seed"]), options.out)


def _cognitive(fits: dict[str, Any], stores: dict[str, Path], options: argparse.Namespace) -> None:
    results = {}
    for name in fits:
        print(f"The {name} study", file=sys.stderr)
        results[name] = analyse(fits[name], stores[name], progress=True)
    results = with_papers_violations(results)
    print(findings(results), flush=True)
    _save(study_figures(fits, results), options.out)


def _save(figures: Iterable[tuple[str, Any]], folder: Path | None) -> None:
    if folder:
        for name, figure in figures:
            figure.savefig(folder / f"{name}.png", dpi=110)
            print(f"Drew {folder / name}.png", file=sys.stderr)
