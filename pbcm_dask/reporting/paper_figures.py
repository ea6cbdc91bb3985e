"""The PBCM paper's Figures 1 to 7 and its appendix, drawn from our results."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..crossfitting.differences import differences
from ..paper.analysis import normalised, quartiles
from ..paper.artificial import PAIRS
from ..plot.style import GREY, caption, look, name_rows, prepared
from ..vocabulary.arrays import Floats

Named = Iterator[tuple[str, Figure]]

_NUMBERS = {"memory": 5, "grammar": 6, "choice": 7}
_OWN_AND_OTHER = {"memory": ("M3", "M1"), "choice": ("LCA", "CA"), "grammar": ("CC", "PARSER")}
"""The panels of Figure 3: a fitter, and the other generator."""


def artificial_figures(seed: int) -> Named:
    figure, axes = _panels("Figure 2: the artificial pairs", 3, 2)
    for ax, (name, draw) in zip(axes, PAIRS.items(), strict=True):
        samples = draw(np.random.default_rng(seed), 100_000)
        for number, (label, sample) in enumerate(zip("AB", samples, strict=True)):
            counts, edges = np.histogram(sample, 60, tuple(np.quantile(sample, [0.002, 0.99])))
            density = counts / np.diff(edges) / len(sample)
            ax.stairs(density, edges, label=label, **_line(number))
        ax.set(xlabel="difference", ylabel="density", yscale="log" if name == "S1" else "linear")
        ax.ticklabel_format(axis="x", scilimits=(-3, 4))
        ax.legend(frameon=False)
        caption(ax, name)
    yield "figure-2", figure


def study_figures(fits: Mapping[str, xr.Dataset], results: Mapping[str, xr.Dataset]) -> Named:
    """Those of the figures that these studies allow, with names for their files."""
    first = next(iter(results))
    yield "figure-1", _kinds_of_pair(fits[first], results[first])
    yield "figure-3", _own_and_other(fits, results)
    if "choice" in results:
        figure, axes = _panels("Figure 4: the most nested pairs of the choice models", 2)
        for ax, pair in zip(axes, ("LA-CA", "LCA-CA"), strict=True):
            _differences(ax, fits["choice"], _nesting(results["choice"].sel(pair=[pair])))
        yield "figure-4", figure
    for name, result in results.items():
        ours, single = (result.sel(boundaries=mode) for mode in ("estimated", "single"))
        yield f"figure-{_NUMBERS[name]}", _rates(f"Figure {_NUMBERS[name]}: {name} models", ours)
        for pair in result.pair.values:
            if result.sizes["pair"] > 1:
                yield f"appendix-a-{pair}", _rates(f"Appendix A: {pair}", ours.sel(pair=pair))
            title = f"Appendix B: {pair}, single boundary"
            yield f"appendix-b-{pair}", _rates(title, single.sel(pair=pair))


def _kinds_of_pair(fits: xr.Dataset, result: xr.Dataset) -> Figure:
    figure, axes = _panels("Figure 1: the clearest pair that is not nested, and the most nested", 2)
    overlap = result.effect.sel(hypothesis=3, drop=True)
    _differences(axes[0], fits, (2 - overlap).where(~result.nested.any("hypothesis"), 0))
    _differences(axes[1], fits, _nesting(result))
    return figure


def _nesting(result: xr.Dataset) -> xr.DataArray:
    return result.effect.sel(hypothesis=[4, 5]).max("hypothesis")


def _differences(ax: Axes, fits: xr.Dataset, merit: xr.DataArray) -> None:
    """The pair and situation with the most merit, if any has some."""
    if not merit.max() > 0:
        ax.set_axis_off()
        ax.text(0.5, 0.5, "There was no such pair.", ha="center", transform=ax.transAxes)
        return
    at = _largest(merit)
    pair = at.pop("pair")
    a, b = pair.split("-")
    delta = differences(fits.sel(at)).sel(pair=pair).values
    _histograms(ax, {f"data of {a}": delta[0], f"data of {b}": delta[1]})
    ax.set_xlabel(f"loss of {b} less loss of {a}")
    caption(ax, f"{pair}: {_in_words(at)}")


def _own_and_other(fits: Mapping[str, xr.Dataset], results: Mapping[str, xr.Dataset]) -> Figure:
    shown = {name: models for name, models in _OWN_AND_OTHER.items() if name in results}
    figure, axes = _panels("Figure 3: where a model fits its own data worst", len(shown))
    for ax, (name, (own, other)) in zip(axes, shown.items(), strict=True):
        leads = f"{own}-{other}" in results[name].pair
        pair, hypothesis = (f"{own}-{other}", 1) if leads else (f"{other}-{own}", 2)
        at = _largest(results[name].effect.sel(pair=pair, hypothesis=hypothesis))
        loss = fits[name].loss.sel(at | {"fitter": own})
        _histograms(ax, {f"data of {g}": loss.sel(generator=g).values for g in (own, other)})
        ax.set_xlabel(f"mean squared error of {own}")
        caption(ax, _in_words(at))
    return figure


def _histograms(ax: Axes, samples: Mapping[str, Floats]) -> None:
    """Losses span many powers of ten, and are often 0: the axis is linear only near 0."""
    pooled = np.concatenate(list(samples.values()))
    sizes = np.abs(pooled[np.abs(pooled) > 0])
    unit = 10 ** np.floor(np.log10(np.quantile(sizes, 0.25))) if sizes.size else 1.0
    ax.set_xscale("symlog", linthresh=unit)
    scale = ax.xaxis.get_transform()
    even = np.histogram_bin_edges(scale.transform(pooled[~np.isnan(pooled)]), 40)
    for number, (label, sample) in enumerate(samples.items()):
        counts, _ = np.histogram(scale.transform(sample), even)
        ax.stairs(counts, scale.inverted().transform(even), label=label, **_line(number))
    ax.set(yscale="symlog", ylabel="data sets", ylim=(0, 5 * len(pooled)))
    stride = int(np.ptp(even) / unit // 7) + 1  # on this scale, a power of ten is one unit
    powers = unit * 10.0 ** np.arange(stride - 1, np.abs(even).max() / unit, stride)
    ax.set_xticks([t for t in (*-powers, 0, *powers) if even[0] <= scale.transform(t) <= even[-1]])
    ax.legend(frameon=False, fontsize="small", ncols=2, loc="upper center")


def _rates(title: str, result: xr.Dataset) -> Figure:
    figure, axes = _panels(title, 3, height=4.6, width=3.3, sharey=True)
    measures = {
        "correct among decided cases (%)": 100 * result.accuracy,
        "cannot say (%)": 100 * result.cannot_say,
        "normalised runtime": normalised(result.runtime),
    }
    rows = np.arange(result.sizes["classifier"])
    for ax, (label, measure) in zip(axes, measures.items(), strict=True):
        found = quartiles(measure)
        for number, name in enumerate(("first quartile", "median", "third quartile")):
            value, se = (found[part].values[:, number] for part in ("value", "se"))
            style: Any = look(number) | {"linestyle": "", "markersize": 4, "elinewidth": 1}
            ax.errorbar(value, rows + 0.22 * (number - 1), xerr=se, label=name, **style)
        ax.set_xlabel(label)
        ax.axhline(11.5, color=GREY, linewidth=0.5)  # below it, rules that the paper lacks
        name_rows(ax, result.classifier.values.tolist())
    axes[2].set_xscale("log")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return figure


def _panels(
    title: str, columns: int, rows: int = 1, height: float = 3.3, width: float = 4.6, **more: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width * columns, height * rows), layout="constrained")
    figure.suptitle(title)
    return figure, [
        prepared(ax) for ax in figure.subplots(rows, columns, squeeze=False, **more).flat
    ]


def _line(number: int) -> dict[str, Any]:
    return {key: look(number)[key] for key in ("color", "linestyle")} | {"linewidth": 1.4}


def _largest(values: xr.DataArray) -> dict[Any, Any]:
    found = values.isel(values.argmax(...))
    return {dim: found[dim].item() for dim in values.dims}


def _in_words(situation: Mapping[str, int]) -> str:
    return "{swaps:,} swaps, NDP {ndp}, NL {nl:,}".format_map(situation)
