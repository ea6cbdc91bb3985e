"""How often each rule recovers the generating model, and each fit its parameters."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from ..classifiers.learned import Learned
from ..storage.schema import Cell
from ..storage.store import Location
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError, whole
from ..vocabulary.snapshots import snapshot
from ..vocabulary.sources import normalised_source
from ..vocabulary.streams import stream
from .derived import pairs_of, per_situation, square
from .rules import Record, among, choose

_RATES = ["accuracy", "accuracy_se", "cannot_say", "cannot_say_se", "runtime"]
_PARAMETERS = ["parameter_correlation", "parameter_bias", "parameter_rmse"]


def recovery(
    fits: xr.Dataset,
    classifiers: Mapping[str, Any],
    nbs: int | Sequence[int] | None = None,
    nts: int = 100,
    store: Location | None = None,
) -> xr.Dataset:
    """Test rules on the first `nts` replicates, after training on the next `nbs`, lazily.

    A test case with a failed fit counts as undecided.

    Parameters
    ----------
    fits : xarray.Dataset
        A cross-fit.
    classifiers : dict
        Rules by name. A rule is one of `pb.classifiers`, a function ``(a, b, delta)`` of your
        own, or the name of a criterion that the cross-fit holds.
    nbs : int or list of int, optional
        Training data sets from each model. It defaults to all that are not test cases.
    nts : int
        Test cases from each model.
    store : path, optional
        A folder in which each situation's result is checkpointed.

    Examples
    --------
    >>> situation = pb.Situation([1, 3, 9], pb.Binomial(50))
    >>> fits = pb.crossfit([pb.models.M1, pb.models.M3], situation, 200, seed=1)
    >>> pb.recovery(fits, {"k-NN": pb.classifiers.KNN(10)}).accuracy.dims
    ('classifier', 'nbs', 'pair')
    """
    fits, names = square(fits)
    pairs, nts, replicates = pairs_of(names), whole("nts", nts), fits.sizes["replicate"]
    given: Any = max(1, replicates - nts) if nbs is None else nbs
    sizes = list(dict.fromkeys(whole("nbs", size) for size in np.ravel(np.array(given, object))))
    if not sizes or max(sizes) + nts > replicates:
        raise InputError(
            f"nbs={given} and nts={nts} need their sum in replicates, but there are {replicates:,}."
        )
    criteria = fits.criterion.values.tolist() if "criterion" in fits.dims else []
    needed = {"loss", "estimate", "truth"} | _needs(classifiers, fits, criteria, min(sizes))
    labels: dict[str, list[Any]] = {
        "classifier": list(classifiers),
        "nbs": sizes,
        "pair": list(pairs),
    }
    labels |= {"generator": names, "model": names, "parameter": fits.parameter.values.tolist()}
    classifiers = {name: snapshot(rule) for name, rule in classifiers.items()}
    rules = {f"the rule {name}": _rule_key(rule) for name, rule in classifiers.items()}
    return per_situation(
        fits[sorted(needed & {*fits.data_vars})],
        _Recovery(list(classifiers.values()), sizes, nts, list(pairs.values()), criteria),
        [*_RATES, "confusion", "inversion", *_PARAMETERS, "failed"],
        labels,
        {"classifiers": rules, "nbs": sizes, "nts": nts},
        {"result": "recovery", "nts": nts},
        store,
    )


def _rule_key(rule: Any) -> str:
    """As a model is, a rule of the user's is known by its source and by what it does."""
    if isinstance(rule, str | Learned) or type(rule).__module__.startswith("pbcm_dask."):
        return digest(rule)[:8]
    a, b, delta = stream(0).normal([[1], [-1], [0]], np.geomspace(0.01, 100, 200))
    return digest(normalised_source(rule), np.asarray(rule(a, b, delta)))[:8]


def _needs(classifiers: Any, fits: xr.Dataset, criteria: list[str], nbs: int) -> set[str]:
    """The variables that these rules read. A rule that cannot work is refused now."""
    if not (
        isinstance(classifiers, Mapping)
        and classifiers
        and all(isinstance(k, str) for k in classifiers)
    ):
        raise InputError('classifiers must map names to rules, as in {"k-NN": KNN(10)}.')
    needed = set()
    for name, rule in classifiers.items():
        if isinstance(rule, Learned) or (rule == "evidence" and rule in fits):
            needed |= {"evidence" if "evidence" in fits else "y"}
        elif isinstance(rule, str):
            if rule not in criteria:
                raise InputError(
                    f"The cross-fit has no {rule!r}. Make it with criteria=[{rule!r}]. "
                    "A simulator has no likelihood, and so only rmsd, r2 and cross-validation."
                )
            needed |= {"score", "mdl_penalty"}
        elif isinstance(rule, type) or not callable(rule):
            raise InputError(f"classifiers[{name!r}] must be a rule such as KNN(10), not {rule!r}.")
        elif getattr(rule, "k", 0) > nbs:
            raise InputError(f"{name} has k={rule.k}, which is above nbs={nbs}.")
    return needed


@dataclass(frozen=True)
class _Recovery:
    rules: list[Any]
    sizes: list[int]
    nts: int
    pairs: list[tuple[int, int]]
    criteria: list[str]

    def __call__(self, fits: Cell) -> Cell:
        everyone, shape = list(range(len(fits["loss"]))), (len(self.rules), len(self.sizes))
        rates = np.full((len(_RATES), *shape, len(self.pairs)), np.nan)
        confusion = np.full((*shape, len(everyone), len(everyone)), np.nan)
        for rule, size in np.ndindex(shape):
            for place, pair in enumerate(self.pairs):
                start = time.thread_time()
                choice = self._choose(fits, list(pair), rule, size)
                if choice is not None:
                    record, spent = Record.of(choice), time.thread_time() - start
                    rates[:, rule, size, place] = *record.accuracy, *record.cannot_say, spent
            if len(everyone) > 2:
                choice = self._choose(fits, everyone, rule, size)
            if choice is not None:
                confusion[rule, size] = Record.of(choice).confusion
        return dict(zip(_RATES, rates, strict=True)) | {
            "confusion": confusion,
            "inversion": confusion / confusion.sum(axis=-2, keepdims=True),
            "failed": np.isnan(fits["loss"]).any(axis=1).sum(axis=1),
            **_parameters(fits["truth"], fits["estimate"][everyone, everyone]),
        }

    def _choose(self, fits: Cell, models: list[int], rule: int, size: int) -> Integers | None:
        """None if most fits are missing, as in an unfinished store: that is no result."""
        known = among(fits, models, slice(self.nts, self.nts + self.sizes[size]))
        unknown = among(fits, models, slice(self.nts))
        if any(
            np.isnan(each["loss"]).any(axis=1).mean(axis=1).max() > 0.5 for each in (known, unknown)
        ):
            return None
        return choose(self.rules[rule], known, unknown, self.criteria)


def _parameters(truth: Floats, estimate: Floats) -> Cell:
    known = ~np.isnan(truth + estimate)

    def mean(values: Floats) -> Floats:
        return np.where(known, values, 0).sum(axis=1) / known.sum(axis=1)

    true, fitted = (each - mean(each)[:, None] for each in (truth, estimate))
    correlation = mean(true * fitted) / np.sqrt(mean(true**2) * mean(fitted**2))
    results = correlation, mean(estimate - truth), np.sqrt(mean((estimate - truth) ** 2))
    return dict(zip(_PARAMETERS, results, strict=True))
