"""Observed data sets of one design, against that design's cross-fit."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..classifiers import KNN, Learned
from ..classifiers.difference import difference
from ..fitting.tiles import quietly_on_one_core
from ..grid import judges
from ..grid.derived import pairs_of
from ..grid.differences import differences
from ..grid.plan import Plan
from ..grid.schema import Cell
from ..grid.tasks import gather
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError
from ..vocabulary.losses import Data
from ..vocabulary.model import CANNOT_SAY
from ..vocabulary.situation import describe
from .estimates import by_parameter, describe_models
from .observations import Observation
from .observed import curve_steps, examine

_SIMULATED_IN_PLOTS = 500


def held_out(replicates: int) -> int:
    """The first third of the replicates only ever tests the rules."""
    return replicates // 3


def against_crossfit(
    planned: Plan, members: list[Observation], level: float
) -> tuple[xr.Dataset, xr.Dataset]:
    """What we learn about each participant, and the simulations that they share."""
    (place,), study = planned.places.values(), planned.study
    situation, criteria = place.situation, study.criteria
    if (length := len(members[0].y)) != place.points:
        raise InputError(f"The models return {place.points} values, but y has {length}.")
    data = Data(np.stack([member.y for member in members], axis=1))
    with quietly_on_one_core():
        planned = planned.with_tables()
        problems = planned.problems()
        examined = gather(
            [partial(examine, p, situation, data, criteria, study.seed, level) for p in problems]
        )
        fits = planned.dataset().drop_vars("y").compute()

        def stacked(name: str) -> Floats:
            return np.moveaxis(np.array([each[name] for each in examined]), -1, 0)

        estimate = by_parameter(study.models, [each["values"] for each in examined])
        seen = {
            "loss": stacked("raw_loss").T[None],
            "estimate": estimate[None],
            "evidence": stacked("evidence").T[None],
            "score": stacked("score").swapaxes(0, 1)[None],
        }
        judged = _judge(fits, seen, np.array([each["withheld"] for each in examined], str).T)

    by_model, pairs = ("participant", "model"), pairs_of(fits.fitter.values.tolist())
    raw = stacked("raw_loss")
    plain = ("loss", "raw_loss", "adequacy", "misfit", "against_constant", "variance_ratio")
    found = describe_models(problems).assign({name: (by_model, stacked(name)) for name in plain})
    found = found.assign(
        estimate=((*by_model, "parameter"), estimate.swapaxes(0, 1)),
        score=(("participant", "criterion", "model"), stacked("score").swapaxes(1, 2)),
        score_error=(("participant", "criterion", "model"), stacked("score_error").swapaxes(1, 2)),
        observed_difference=(
            ("participant", "pair"),
            np.stack([difference(raw[:, a], raw[:, b]) for a, b in pairs.values()], axis=1),
        ),
        y=(("participant", "point"), data.y.T),
        prediction=((*by_model, "point"), stacked("prediction")),
        curve=((*by_model, "step"), stacked("curve")),
        curve_x=("step", curve_steps(situation.design)),
        dropped=("participant", [member.dropped for member in members]),
        noise=describe(situation.noise),
        trials=np.mean(getattr(situation.noise, "trials", np.nan)),
        failed=int(fits.loss.isnull().sum()),
        **_points(situation.design, place.points),
        **judged,
    )
    labels = {
        "criterion": np.array(criteria, str),
        "pair": list(pairs),
        "point": np.arange(place.points),
    }
    labels |= {"generator": fits.generator.values, "rule": ["Learned", "k-NN", *criteria]}
    return found.assign_coords(labels), _simulations(fits)


def _judge(fits: xr.Dataset, seen: Cell, withheld: np.ndarray) -> dict[str, Any]:
    """Each rule's choice for the observed data, and its record on data that it never saw."""
    arrays = {str(name): variable.values for name, variable in fits.data_vars.items()}
    names, criteria = (
        [*fits.fitter.values, CANNOT_SAY],
        fits.criterion.values.tolist() if "score" in fits else [],
    )
    everyone, tested = list(range(len(names) - 1)), held_out(fits.sizes["replicate"])
    known, unknown = (
        judges.among(arrays, everyone, part) for part in (slice(tested, None), slice(tested))
    )
    seen = seen | {name: known[name] for name in known.keys() & {"mdl_penalty"}}
    if "mdl" in criteria and judges.misorders(known):
        withheld = withheld.astype(object)
        withheld[criteria.index("mdl")] = (
            "with so few observations it charges a larger model less than a smaller one"
        )

    learned = judges.train(Learned(), known)
    rules = [learned, KNN(10), *criteria]
    choices = [judges.judge(rule, known, seen, criteria)[0] for rule in rules]
    records = [judges.judge(rule, known, unknown, criteria) for rule in rules]
    return {
        "support": (("participant", "model"), learned.probabilities(judges.cases(seen))),
        "choice": (("participant", "rule"), np.array(names)[np.transpose(choices)]),
        "recovery": ("rule", [_recovered(record) for record in records]),
        "confusion": (("generator", "model"), _confusion(records[0])),
        "withheld": (
            ("criterion", "model"),
            withheld.astype(str).reshape(len(criteria), len(everyone)),
        ),
    }


def _confusion(choice: Integers) -> Floats:
    """An undecided case is shared equally among the models."""
    chosen = (choice[..., None] == np.arange(len(choice))).mean(axis=1)
    return chosen + (choice == judges.UNDECIDED).mean(axis=1, keepdims=True) / len(choice)


def _recovered(choice: Integers) -> float:
    return (
        np.nan
        if (choice == judges.UNDECIDED).all()
        else float(_confusion(choice).diagonal().mean())
    )


def _points(design: Design, points: int) -> dict[str, Any]:
    """The predictors that are one number to a point, and every point in words."""
    columns = design.at_points() if design.points == points else {}
    flat = {name: column for name, column in columns.items() if column.ndim == 1}
    numeric = {name: column for name, column in flat.items() if column.dtype.kind != "U"}
    words = [
        [f"{name}={value:{'g' if name in numeric else ''}}" for value in column]
        for name, column in flat.items()
    ]
    x = np.array(list(numeric.values()), float).reshape(len(numeric), points)
    return {
        "x": xr.DataArray(x, {"predictor": np.array(list(numeric), str)}, ("predictor", "point")),
        "condition": (
            "point",
            np.array([", ".join(each) for each in zip(*words, strict=True)] or [""] * points),
        ),
    }


def _simulations(fits: xr.Dataset) -> xr.Dataset:
    """What plots need of the cross-fit."""
    own = fits.estimate.sel(fitter=fits.generator).drop_vars("fitter")
    recovery = xr.Dataset({"simulated_truth": fits.truth, "simulated_estimate": own})
    recovery = recovery.isel(replicate=slice(_SIMULATED_IN_PLOTS)).rename(replicate="sample")
    return recovery.assign(difference=differences(fits).drop_vars("generator")).drop_attrs(
        deep=False
    )
