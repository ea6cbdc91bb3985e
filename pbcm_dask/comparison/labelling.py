"""One cross-fit and its participants, as the variables of a comparison."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from ..classifiers.difference import difference
from ..crossfitting.derived import pairs_of
from ..crossfitting.differences import differences
from ..storage.schema import OBSERVED, PATHS
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from ..vocabulary.design import Design
from ..vocabulary.situation import describe
from .cautions import in_letters
from .observed import curve_steps
from .rule_records import choices_and_records
from .single_trials import Participant

_SIMULATED_IN_PLOTS = 500


def of_participants(computed: xr.Dataset, members: Sequence[Participant], data: Data) -> xr.Dataset:
    """What we learn about each participant from the computed stages of one situation."""
    computed = computed.isel(participant=slice(len(members)), point=slice(data.rows))
    names = {f"observed_{name}": name for name in OBSERVED}
    fits, found = (
        computed.drop_vars(names),
        computed[list(names)].rename(names | {"fitter": "model"}),
    )
    letters = np.ascontiguousarray(found.withheld.values)
    reasons = np.strings.decode(letters.view(f"S{letters.shape[-1]}")[..., 0], errors="ignore")
    found = found.assign(withheld=(found.withheld.dims[:-1], reasons))
    found = found.assign_coords(generator=fits.generator)
    found = found.assign(choices_and_records(fits, found, data.y))

    pairs, raw = pairs_of(found.model.values.tolist()), found.raw_loss.values
    fitted = found.prediction.transpose("participant", "point", "model").values
    predictions = _padded([own[each.place] for own, each in zip(fitted, members, strict=True)])
    found = found.drop_vars(
        ["evidence", "evidence_error", "error_if_noisier", "raw_estimate"]
    ).drop_dims(["point", "letter"])
    found = found.assign(
        observed_difference=(
            ("pair", "participant"),
            np.array([difference(raw[a], raw[b]) for a, b in pairs.values()]),
        ),
        prediction=(("participant", "point", "model"), predictions),
        failed=int(fits.loss.isnull().sum()),
        path=("model", np.array(PATHS)[fits.path.values.astype(int)]),
    )
    for name in "clipped", "undefined", "coarseness":
        found[name] = "model", fits.get(name, np.nan * fits.path).values
    if "obstacle" in fits:
        found["obstacle"] = "model", [in_letters(each) for each in fits.obstacle.values]
    found = found.drop_vars("step").assign(_given(members))
    found = found.assign_coords(pair=list(pairs), point=np.arange(predictions.shape[1]))
    return found.transpose("participant", "criterion", "generator", "model", ...)


def of_simulations(fits: xr.Dataset) -> xr.Dataset:
    """What plots need of the cross-fit."""
    own = fits.estimate.sel(fitter=fits.generator).drop_vars("fitter")
    recovery = xr.Dataset({"simulated_truth": fits.truth, "simulated_estimate": own})
    recovery = recovery.isel(replicate=slice(_SIMULATED_IN_PLOTS)).rename(replicate="sample")
    delta = differences(fits[["loss"]]).drop_vars("generator")
    return recovery.assign(difference=delta).drop_attrs(deep=False)


def _given(members: Sequence[Participant]) -> xr.Dataset:
    """Each one's data, and their design in numbers and in words."""
    everyone = [each.given for each in members]
    # A simulator may return several values for each row of its design.
    designs = [each.design if each.design.points == len(each.y) else None for each in everyone]
    columns = designs[0].columns if designs[0] else {}
    numeric = [k for k, v in columns.items() if v.ndim == 1 and v.dtype.kind != "U"]
    x = [
        np.array([each.design.at_points()[k] for k in numeric], float).reshape(-1, len(each.y)).T
        for each in everyone
    ]
    words = [
        in_words(design) if design else np.full(len(each.y), "")
        for design, each in zip(designs, everyone, strict=True)
    ]
    variables = {
        "y": (("participant", "point"), _padded([each.y for each in everyone])),
        "x": (("participant", "predictor", "point"), _padded(x).transpose(0, 2, 1)),
        "condition": (("participant", "point"), _padded(words, "")),
        "curve_x": (("participant", "step"), [curve_steps(each.fitted.design) for each in members]),
        "dropped": ("participant", [each.dropped for each in everyone]),
        "noise": ("participant", [describe(each.noise) for each in everyone]),
        "trials": ("participant", [np.mean(getattr(e.noise, "trials", np.nan)) for e in everyone]),
    }
    return xr.Dataset(variables, {"predictor": np.array(numeric, str)})


def in_words(design: Design) -> np.ndarray:
    first, place = design.conditions()
    words = [
        [f"{name}={value:{'' if column.dtype.kind == 'U' else 'g'}}" for value in column[first]]
        for name, column in design.at_points().items()
        if column.ndim == 1
    ]
    return np.array([", ".join(each) for each in zip(*words, strict=True)] or [""] * len(first))[
        place
    ]


def _padded(arrays: Sequence[Floats], fill: float | str = np.nan) -> Floats:
    rows = max(map(len, arrays))
    return np.array(
        [np.concatenate([a, np.full((rows - len(a), *a.shape[1:]), fill)]) for a in arrays]
    )
