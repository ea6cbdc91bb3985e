"""Fits, grid results and plans in words and tables."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np
import xarray as xr

from ..comparison.cautions import about_bounds, about_criteria
from ..crossfitting.derived import factors_of
from .blocks import Block, Heading, Notes, Paragraph, TextTable, number
from .verdicts import estimates, headline, noise_of

_AGREEMENT = {"rmsd": "RMSD", "r2": "R2", "cv_rmsd": "CV RMSD", "cv_r2": "CV R2"}


def of_fit(result: xr.Dataset) -> Iterator[Block]:
    sets, failed = [d for d in result.loss.dims if d != "model"], int(result.loss.isnull().sum())
    totals = {name: result[name] for name in ("deviance", "df") if name in result}
    for name in result.criterion.values.tolist() if "score" in result else ():
        totals[name] = result.score.sel(criterion=name)
    if sets:
        kind = "data sets" if sets == ["dataset"] else "participants"
        yield Paragraph(
            f"Medians over {result.sizes[sets[0]]:,} {kind}. {failed:,} fits failed."
            + " G², df and the criteria are sums, but rmsd and r2 are means." * bool(totals)
        )
        totals = {
            name: (each.mean if name in ("rmsd", "r2") else each.sum)(sets, skipna=False)
            for name, each in totals.items()
        }
        result = result.assign(result[["loss", "estimate"]].map(_median, args=(sets[0],)))
    header = ["G²" if name == "deviance" else name for name in totals]
    yield TextTable(
        ["model", result.attrs["loss"], *header, "estimate"],
        [
            [
                result.model.values[i],
                *(number(each.isel(model=i), ".5g") for each in (result.loss, *totals.values())),
                estimates(result.isel(model=i)),
            ]
            for i in range(result.sizes["model"])
        ],
    )


def of_crossfit(fits: xr.Dataset) -> Iterator[Block]:
    loss = fits.loss.expand_dims([dim for dim in ("generator", "fitter") if dim not in fits.dims])
    others = [dim for dim in loss.dims if dim not in ("generator", "fitter")]
    found = xr.Dataset({"total": loss.sum(others), "count": loss.count(others)}).compute()
    factors = "".join(f", {name} {fits[name].values.tolist()}" for name in factors_of(fits))
    yield Paragraph(
        f"Cross-fit with seed {fits.attrs['seed']}: {fits.sizes.get('replicate', 1):,} "
        f"replicates{factors}. "
        f"Of {loss.size:,} fits, {loss.size - int(found['count'].sum()):,} failed or are missing. "
        "The mean loss of each model on each model's data:"
    )
    yield _table(
        found.total / found["count"].where(found["count"] > 0), "generator", "fitter", ".5g"
    )


def of_recovery(scores: xr.Dataset) -> Iterator[Block]:
    scores = scores[["accuracy", "cannot_say"]].compute()
    yield Paragraph("Accuracy among decided test cases, as a mean over situations and NBS:")
    yield _table(scores.accuracy, "classifier", "pair", ".1%")
    yield Paragraph('Share of "cannot say":')
    yield _table(scores.cannot_say, "classifier", "pair", ".1%")
    yield from _gaps(scores.cannot_say)


def of_hypotheses(tests: xr.Dataset) -> Iterator[Block]:
    tests = tests[["violated", "p_value"]].compute()
    level = f"{tests.attrs['alpha']:g} / {tests.attrs['family']}"
    yield Paragraph(f"Situations that violate each hypothesis, at p < {level}:")
    counts = tests.violated.sum([d for d in tests.violated.dims if d not in ("pair", "hypothesis")])
    yield _table(counts, "pair", "hypothesis", ".0f")
    yield from _gaps(tests.p_value)


def _gaps(values: xr.DataArray) -> Iterator[Block]:
    if lacking := int(values.isnull().sum()):
        yield Paragraph(
            f"{lacking:,} of {values.size:,} results are left out, because their fits failed or "
            "are missing."
        )


def of_best_design(result: xr.Dataset) -> Iterator[Block]:
    start, found = (result.sel(design=name) for name in ("start", "found"))
    gain, error = float(found.recovery - start.recovery), float(np.hypot(*result.recovery_se))
    yield Paragraph(
        f"The design found recovers the true model {_rate(found)} of the time, and the start "
        f"{_rate(start)}, with the same {int(start.trials.sum()):,} trials."
        if gain > 2 * error
        else f"No design was clearly better than the start, which recovers the true model "
        f"{_rate(start)} of the time."
    )
    for name, design in (("Found", found), ("Start", start)):
        yield Heading(name)
        yield _points(design)
        yield from _verdict_rates(design)
    yield Paragraph(f"Tried {result.sizes['candidate']:,} designs. {_how_counted(result)}")


def of_trials_needed(result: xr.Dataset) -> Iterator[Block]:
    goal = "power" if "tried_power" in result else "recovery"
    trials, target = np.ravel(result.trials), f"{100 * result.attrs['target']:g}% {goal}"
    where = result.trials.attrs.get("where", "at each point")
    each = f"{trials[0]:,} trials {where}" if len(trials) == 1 else f"trials {trials.tolist()}"
    opening = (
        f"For {target}, plan {each}."
        if result.reached
        else f"This design does not reach {target} with {each}. Measure elsewhere, as best_design "
        "suggests."
    )
    yield Paragraph(f"{opening} The true model was the most probable {_rate(result)} of the time.")
    yield from _verdict_rates(result)
    tried = zip(result.tried.values, result[f"tried_{goal}"].values, strict=True)
    header = "most trials at a point" if where == "at each point" else f"trials {where}"
    yield TextTable([header, f"estimated {goal}"], [[f"{n:,}", f"{r:.1%}"] for n, r in tried])
    yield Paragraph(_how_counted(result))


def _verdict_rates(plan: xr.Dataset) -> Iterator[Block]:
    if "right" not in plan:  # an earlier release saved it
        return
    yield Paragraph(
        "A verdict asks for more than being the most probable. Its power, the chance that compare "
        f"names the true model, is {float(plan.power):.1%} for the model that fares worst."
    )
    rates = zip(plan.generator.values, plan.right, plan.wrong, plan.cannot_say, strict=True)
    yield TextTable(
        ["data from", "right", "wrong", "cannot say"],
        [[name, *(f"{float(rate):.1%}" for rate in own)] for name, *own in rates],
    )


def of_prediction(result: xr.Dataset) -> Iterator[Block]:
    origin = " The data are synthetic, drawn from PPM3." * result.attrs["synthetic"]
    yield Paragraph(
        f"Jastrzembski and Gluck's comparison, with stability from {result.attrs['stability']!r} "
        f"and seed {result.attrs['seed']}.{origin} For CV, every other point predicts the rest."
    )
    for name in result.dataset.values.tolist():
        each = result.sel(dataset=name)
        yield Heading(f"{name}: {int(each.calibration)}/{int(each.validation)} points")
        yield _measures(each, each.score)
        rules = ["rmsd", "cv", "bic", "mdl", "nml", "evidence"]
        choices, rates = (each[key].sel(rule=rules).values for key in ("choice", "recovery"))
        yield TextTable(
            ["rule", *rules],
            [
                ["chooses", *np.where(np.isnan(rates), "no vote", choices)],
                ["recovers", *(number(rate, ".0%") for rate in rates)],
            ],
        )
        yield Paragraph(headline(each))
        if notes := [*about_criteria(each), *about_bounds(each)]:
            yield Notes(notes)
    if result.sizes["dataset"] > 1:
        points = f"{int(result.calibration.sum())}/{int(result.validation.sum())} points"
        yield Heading(f"Means of RMSD and R2, and totals of the criteria: {points}")
        yield _measures(result[list(_AGREEMENT)].mean("dataset", skipna=False), result.total)


def _measures(agreement: xr.Dataset, scores: xr.DataArray) -> TextTable:
    criteria = ["bic", "mdl", "nml", "evidence"]
    rows = [
        [
            model,
            *(number(agreement[key].sel(model=model), ".3f") for key in _AGREEMENT),
            *(number(score, ".2f") for score in scores.sel(model=model, criterion=criteria)),
        ]
        for model in scores.model.values.tolist()
    ]
    return TextTable(["model", *_AGREEMENT.values(), *criteria], rows)


def _rate(result: xr.Dataset) -> str:
    return f"{float(result.recovery):.1%} (SE {100 * float(result.recovery_se):.1f})"


def _how_counted(result: xr.Dataset) -> str:
    attrs = result.attrs
    rule = "the marginal likelihood" if attrs["rule"] == "evidence" else "Learned"
    truths = "at the pilot's values" if attrs.get("pilot") else "across their priors"
    return (
        f"The rates were counted on {attrs['tested']:,} fresh data sets from each of "
        f"{', '.join(json.loads(attrs['models']))}, {truths}, with "
        f"{noise_of(result)}. The rule is {rule}, and the seed {attrs['seed']}."
    )


def _points(design: xr.Dataset) -> TextTable:
    """Points that coincide make one line."""

    def words(value: np.ndarray) -> str:
        if value.dtype.kind in "UO":
            return str(value)
        return " ".join(f"{each:.6g}" for each in value[~np.isnan(value)]) or "-"

    predictors = [each for name, each in design.items() if str(name).partition("_")[0] == "x"]
    trials: Counter[tuple[str, ...]] = Counter()
    for point, count in enumerate(design.trials.values):
        trials[tuple(words(np.asarray(each.values[point])) for each in predictors)] += count
    header = [*(each.attrs["long_name"] for each in predictors), "trials"]
    return TextTable(header, [[*point, f"{count:,}"] for point, count in trials.items()])


def _table(values: xr.DataArray, rows: str, columns: str, form: str) -> TextTable:
    values = values.expand_dims([dim for dim in (rows, columns) if dim not in values.dims])
    frame = (
        values.compute()
        .mean([d for d in values.dims if d not in (rows, columns)])
        .transpose(rows, columns)
        .to_pandas()
    )
    lines = [[str(label), *(number(v, form) for v in line)] for label, line in frame.iterrows()]
    return TextTable([rows, *map(str, frame.columns)], lines)


def _median(values: xr.DataArray, over: str) -> xr.DataArray:
    dim = [d for d in values.dims if d != over]
    return values.to_series().groupby(dim, sort=False).median().to_xarray().reindex_like(values)
