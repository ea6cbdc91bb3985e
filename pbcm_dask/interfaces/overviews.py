"""Fits and grid results in words and tables."""

from collections.abc import Iterator

import xarray as xr

from ..grid.derived import factors_of
from .blocks import Block, Paragraph, Table, number
from .verdicts import estimates


def of_fit(result: xr.Dataset) -> Iterator[Block]:
    failed, stacked = int(result.loss.isnull().sum()), "dataset" in result.dims
    if stacked:
        yield Paragraph(
            f"Medians over {result.sizes['dataset']:,} data sets. {failed:,} fits failed."
        )
        result = result.assign(result[["loss", "estimate"]].map(_median))
    fitted = (result.isel(model=i) for i in range(result.sizes["model"]))
    yield Table(
        ["model", result.attrs["loss"], "estimate"],
        [[each.model.item(), number(each.loss, ".5g"), estimates(each)] for each in fitted],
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
    yield Paragraph("Accuracy among decided test cases, as a mean over situations and NBS:")
    yield _table(scores.accuracy, "classifier", "pair", ".1%")
    yield Paragraph('Share of "cannot say":')
    yield _table(scores.cannot_say, "classifier", "pair", ".1%")


def of_hypotheses(tests: xr.Dataset) -> Iterator[Block]:
    level = f"{tests.attrs['alpha']:g} / {tests.attrs['family']}"
    yield Paragraph(f"Situations that violate each hypothesis, at p < {level}:")
    counts = tests.violated.sum([d for d in tests.violated.dims if d not in ("pair", "hypothesis")])
    yield _table(counts, "pair", "hypothesis", ".0f")


def _table(values: xr.DataArray, rows: str, columns: str, form: str) -> Table:
    values = values.expand_dims([dim for dim in (rows, columns) if dim not in values.dims])
    frame = (
        values.compute()
        .mean([d for d in values.dims if d not in (rows, columns)])
        .transpose(rows, columns)
        .to_pandas()
    )
    lines = [[str(label), *(number(v, form) for v in line)] for label, line in frame.iterrows()]
    return Table([rows, *map(str, frame.columns)], lines)


def _median(values: xr.DataArray) -> xr.DataArray:
    dim = [d for d in values.dims if d != "dataset"]
    return values.to_series().groupby(dim, sort=False).median().to_xarray().reindex_like(values)
