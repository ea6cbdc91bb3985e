"""The plots of a report, drawn without pyplot and embedded as SVG."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape

import numpy as np
import xarray as xr
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import plot
from ..comparison.contrast import families, leading, level_pairs, own_parameters, with_a_population
from ..plot.designs import predictors
from ..plot.histograms import has_choices_and_times
from ..plot.kinds import shown
from ..plot.selection import labels, with_dims

_MOST_PANELS = 12
_MOST_PAIRS = 6
_STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",  # text stays text, which a browser can draw in any script
    "svg.hashsalt": "pbcm_dask",
}


@dataclass(frozen=True)
class Panels:
    """Plots under one caption. Each is its own image, so that they wrap on a narrow screen."""

    plots: Sequence[Callable[[Axes], object]]
    caption: str
    inches: tuple[float, float] = (4.35, 3.2)

    def html(self) -> str:
        images = "".join(map(self._image, self.plots))
        return (
            f"<figure><div>{images}</div><figcaption>{escape(self.caption)}</figcaption></figure>"
        )

    def _image(self, draw: Callable[[Axes], object]) -> str:
        svg = io.BytesIO()
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = Figure(self.inches, layout="constrained")
            draw(ax := figure.subplots())
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
        words = " ".join(f"{ax.get_title('left')} {ax.get_ylabel()} by {ax.get_xlabel()}".split())
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
        return f'<img alt="Plot: {escape(words.removeprefix("by "))}" src="{source}">'


def fits(result: xr.Dataset) -> Iterator[Panels]:
    if "learning" in result:
        caption = (
            "The data, and each agent playing the task by itself at each participant's estimates. "
            "A band holds about 95% of its simulated experiments."
        )
        yield Panels([partial(plot.fits, result)], caption, (5.6, 3.5))
        return
    if "replicated" in result:
        yield from _distributions(result)
        return
    caption = "The data, and each model at its best-fitting parameters."
    if not result.winner.dims:
        yield Panels([partial(plot.fits, result)], caption, (5.6, 3.5))
        return
    (by,), everyone = result.winner.dims, result.winner.size
    if everyone > _MOST_PANELS:
        yield Panels([partial(plot.fits, result)], "The whole group.", (5.6, 3.5))
        caption += f" These are the first {_MOST_PANELS // 2} of {everyone:,} participants."
    drawn = range(everyone if everyone <= _MOST_PANELS else _MOST_PANELS // 2)
    yield Panels([partial(plot.fits, result.isel({by: each})) for each in drawn], caption)


def _distributions(result: xr.Dataset) -> Iterator[Panels]:
    inches = 4.35, min(2.2 + 0.45 * len(np.unique(result.cell)), 7)
    plots = [partial(plot.densities, result)]
    caption = "Histograms of the data, under each model at each participant's best fit."
    if has_choices_and_times(labels(result, "measure")):
        plots.append(partial(plot.quantiles, result))
        caption += " Quantiles show whether the rarer choices are faster or slower."
    yield Panels(plots, caption, inches if plots[1:] else (5.6, inches[1]))
    if (everyone := result.winner.size) > 1:
        (by,), drawn = result.winner.dims, range(min(everyone, _MOST_PANELS // 2))
        own = [partial(plot.densities, result.isel({by: each})) for each in drawn]
        yield Panels(own, f"The first {len(drawn)} of {everyone:,} participants.", inches)


def differences(result: xr.Dataset) -> Panels:
    rivals = shown(result, "differences")
    pairs = labels(rivals.differences, "pair")
    drawn: Sequence[str | None] = pairs if len(pairs) <= _MOST_PAIRS else [None]
    caption = (
        "The difference in fit between two models, on data simulated from each. The less the two "
        "overlap, the better the difference tells them apart. The axis compresses the tails."
        + " Black marks the observed data." * (rivals.observed is not None)
        + f" This is one of {len(pairs):,} pairs." * (len(drawn) < len(pairs))
    )
    plots = [partial(plot.differences, result, pair=pair) for pair in drawn]
    return Panels(plots, caption, (5.6, 3.5)) if len(plots) == 1 else Panels(plots, caption)


def populations(result: xr.Dataset) -> Iterator[Panels]:
    if plots := [
        partial(plot.population, result, model=model, parameter=name)
        for model in with_a_population(result)
        for name in families(own_parameters(result, model))
    ]:
        caption = "Population means. A pooled estimate draws on the group as well as on the person."
        yield _first(plots, caption)


def contrasts(result: xr.Dataset) -> Iterator[Panels]:
    if plots := [
        partial(plot.contrast, result, model, *pair)
        for model in with_a_population(result)
        for pair in level_pairs(own_parameters(result, model))
    ]:
        yield _first(plots, "What the data say about each contrast, with its 95% interval.")


def intervals(result: xr.Dataset) -> Iterator[Panels]:
    if "estimate_low" not in result or result.estimate_low.ndim < 3:
        return
    own = result.estimate_low.sel(model=(model := leading(result))).dropna("parameter", how="all")
    if names := labels(own, "parameter"):
        plots = [partial(plot.intervals, result, model=model, parameter=name) for name in names]
        yield _first(plots, "Each estimate from that person's data alone, with its 95% interval.")


def _first(plots: Sequence[Callable[[Axes], object]], caption: str) -> Panels:
    more = f" These are the first {_MOST_PANELS} of {len(plots)}." * (len(plots) > _MOST_PANELS)
    return Panels(plots[:_MOST_PANELS], caption + more, (4.35, 2.7))


def design(result: xr.Dataset) -> Panels:
    return Panels(
        [partial(plot.design, result, x=name) for name in predictors(result)],
        "Where each design measures. A dot's area is its number of trials.",
        (5.6, 2.6),
    )


def parameters(result: xr.Dataset) -> Iterator[Panels]:
    if "parameter" not in result.coords:
        return
    arrays = shown(result, "parameters")
    known = with_dims(arrays[-1], "generator", "parameter").notnull()
    if not known.any():
        return
    known = known.any([dim for dim in known.dims if dim not in ("generator", "parameter")])
    models, names = labels(known, "generator"), labels(known, "parameter")
    own = np.argwhere(known.values.reshape(len(models), len(names)))
    caption = "Each model was fitted to data simulated from itself at known parameter values."
    if len(arrays) == 1 or len(own) > _MOST_PANELS:
        yield Panels([partial(plot.parameters, result)], caption, (5.6, 1.4 + 0.2 * len(own)))
    else:
        plots = [
            partial(plot.parameters, result, model=models[m], parameter=names[p]) for m, p in own
        ]
        yield Panels(plots, f"{caption} Perfect estimates would lie on the line.", (2.15, 2.25))
