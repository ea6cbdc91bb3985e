"""A methods paragraph for a paper, and the works that it cites."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
import xarray as xr

from ..comparison.verdict import CLEARLY
from ..plot.selection import labels
from ..storage.schema import RESERVED
from . import groups
from .verdicts import noise_in_words, noise_of

_LOSSES = {"nll": "maximum likelihood", "mse": "least squares"}
_REFERENCES = {
    "Geurts et al., 2006": "Geurts, P., Ernst, D., & Wehenkel, L. (2006). Extremely randomized "
    "trees. Machine Learning, 63, 3-42.",
    "Piray et al., 2019": "Piray, P., Dezfouli, A., Heskes, T., Frank, M. J., & Daw, N. D. (2019). "
    "Hierarchical Bayesian inference for concurrent model fitting and comparison for group "
    "studies. PLOS Computational Biology, 15, e1007043.",
    "Schultheis & Singhaniya, 2015": "Schultheis, H., & Singhaniya, A. (2015). Decision criteria "
    "for model comparison using the parametric bootstrap cross-fitting method. Cognitive Systems "
    "Research, 33, 100-121.",
    "Stephan et al., 2009": "Stephan, K. E., Penny, W. D., Daunizeau, J., Moran, R. J., & Friston, "
    "K. J. (2009). Bayesian model selection for group studies. NeuroImage, 46, 1004-1017.",
    "Wagenmakers et al., 2004": "Wagenmakers, E.-J., Ratcliff, R., Gomez, P., & Iverson, G. J. "
    "(2004). Assessing model mimicry using the parametric bootstrap. Journal of Mathematical "
    "Psychology, 48, 28-50.",
}
_METHOD = (
    "parametric bootstrap cross-fitting method (PBCM; Wagenmakers et al., 2004; Schultheis & "
    "Singhaniya, 2015)"
)


def paragraph(
    result: xr.Dataset, sentences: Iterable[str], situations: Sequence[dict[str, str]]
) -> str:
    """`situations` are a store's records of its noises, fitters and losses."""
    noises, losses, fitters = ([s[key] for s in situations] for key in ("noise", "loss", "fit"))
    if situations:
        fitted = _fitting(losses, fitters)
        sentences = (
            *sentences,
            f"The data had {noise_in_words(noises)}, and were fitted by {fitted}.",
        )
    return " ".join([*sentences, _software(result)])


def references(text: str) -> list[str]:
    return [work for citation, work in _REFERENCES.items() if citation in text]


def models_of(result: xr.Dataset) -> dict[str, dict[str, str]]:
    """The settings of the models that are left in a result."""
    known = json.loads(result.attrs["models"])
    dims = [dim for dim in ("model", "generator", "fitter") if dim in result.coords]
    left = {name for dim in dims for name in labels(result, dim)} or known
    return {name: settings for name, settings in known.items() if name in left}


def listed(items: Sequence[object], word: str = "and") -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} {word} {last}" if first else last


def _ranges(result: xr.Dataset) -> str:
    models = []
    for model, settings in models_of(result).items():
        alike = groupby(settings, settings.__getitem__)
        own = [_setting(", ".join(names), label) for label, names in alike]
        models.append(f"{model}, {listed(own or ['none'])}")
    return f"Parameters, with uniform priors on ranges, were: for {'; for '.join(models)}."


def _fitting(losses: Iterable[str], fitters: Iterable[str]) -> str:
    search = "a search that starts from a quasi-random table of parameter values"
    ways = [search if each == "Search()" else each for each in dict.fromkeys(fitters)]
    return (
        f"{listed([_LOSSES[loss] for loss in dict.fromkeys(losses)], 'or')}, with "
        f"{listed(ways, 'or')}"
    )


def _setting(name: str, label: str) -> str:
    if label.startswith("("):
        return f"{name} in {label}"
    return f"{name} ~ {label}" if "(" in label or " " in label else f"{name} fixed at {label}"


def of_comparison(result: xr.Dataset) -> Iterator[str]:
    attrs, names, people = result.attrs, labels(result, "model"), result.winner.size
    variant = "data-informed" if attrs["informed"] else "data-uninformed"
    yield f"We compared the models {listed(names)} with the {variant} {_METHOD}."
    yield _ranges(result)
    points = result.y.count("point").values
    span = listed([f"{n:,}" for n in dict.fromkeys((points.min(), points.max()))], "to")
    whose = f" from each of {people:,} participants" * bool(result.winner.dims)
    dropped = int(result.dropped.sum())
    yield (
        f"The data were {span} points{whose}"
        + f", after {dropped:,} missing {'was' if dropped == 1 else 'were'} dropped" * bool(dropped)
        + f". We assumed {noise_of(result)}."
    )
    source = "fits to resamples of the data" if attrs["informed"] else "its priors"
    designs = len(np.unique(result.design_number)) if "design_number" in result else 1
    yield (
        (f"For each of the {designs:,} designs, we" if designs > 1 else "We")
        + f" simulated {attrs['nbs'] + attrs['nts']:,} data sets from each model, with parameters "
        f"drawn from {source}, and fitted every model to each by "
        f"{_fitting([attrs['loss']], [attrs['fit']])}."
    )
    if (result.clipped > 0).any():
        yield "Predictions that the noise does not allow were clipped to its limits."
    yield _probabilities(result)
    weights = [f"{p:.3g} for {name}" for name, p in zip(names, result.prior.values, strict=True)]
    priors = listed(weights) if np.ptp(result.prior.values) > 1e-9 else "equal"
    yield f"The models' prior probabilities were {priors}."
    tests = [f"its probability was at least {attrs['min_probability']:g}"]
    if result.against_constant.count():
        tests.append(f"it fitted better than a constant (F test, p ≤ {CLEARLY:g})")
    if result.adequacy.count():
        tests.append(
            "it was not rejected by a parametric bootstrap test of fit at its own estimate "
            f"(p ≥ {attrs['min_adequacy']:g})"
        )
    yield f"A model won if {listed(tests)}."
    if "probability_if_noisier" in result and result.probability_if_noisier.count():
        yield (
            "It had to keep that probability when a third of the prior weight went to noisier "
            "data (lapses, overdispersion and outliers, where they applied), and to lead on AIC, "
            "or clearly on BIC, when estimates could leave their ranges."
        )
    yield from groups.methods(result)


def _probabilities(result: xr.Dataset) -> str:
    """Results of format 1 had trees beside any marginal likelihood, and no network."""
    attrs = result.attrs
    if attrs["format_version"] > 1 and not attrs["informed"] and "simulations" not in result:
        return (
            "Model probabilities followed by Bayes's rule from the marginal likelihoods, which "
            f"were estimated by importance sampling. {attrs['nts']:,} data sets from each model "
            f"tested how often that recovers the true one, and the other {attrs['nbs']:,} (NBS) "
            "trained the k-NN rule shown beside it."
        )
    network = "simulations" in result and (
        f", pooled with a neural network that learned from {int(result.simulations.min()):,} or "
        "more runs of each model"
    )
    return (
        f"Of each model's data sets, {attrs['nbs']:,} (NBS) trained a classifier and "
        f"{attrs['nts']:,} tested it. It used extremely randomized trees (Geurts et al., 2006) on "
        "the losses and estimates, and on the data or any marginal likelihoods"
        f"{network or ''}. Its probabilities were calibrated on out-of-bag votes."
    )


def of_fit(result: xr.Dataset) -> Iterator[str]:
    how = _fitting([result.attrs["loss"]], [result.attrs["fit"]])
    yield f"We fitted {listed(list(models_of(result)))} by {how}."
    yield _ranges(result)
    yield from groups.methods(result)


def of_study(result: xr.Dataset, factors: Sequence[str] = ()) -> Iterator[str]:
    yield f"We studied the models {listed(list(models_of(result)))} with the {_METHOD}."
    yield _ranges(result)
    if levels := [f"{f} ({', '.join(map(str, labels(result, f)))})" for f in factors]:
        yield f"The situations were all combinations of {listed(levels)}."


def of_crossfit(fits: xr.Dataset) -> Iterator[str]:
    yield from of_study(fits, factors := _factors(fits.loss))
    yield (
        f"We simulated {fits.sizes.get('replicate', 1):,} data sets from each model"
        f"{' in each situation' * bool(factors)}, and fitted every model to each."
    )


def of_recovery(scores: xr.Dataset) -> Iterator[str]:
    yield from of_study(scores, _factors(scores.accuracy))
    yield (
        f"We trained {listed(labels(scores, 'classifier'))} on "
        f"{listed([f'{n:,}' for n in labels(scores, 'nbs')], 'or')} data sets from each model "
        f"(NBS), and tested on {scores.attrs['nts']:,} others."
    )


def of_hypotheses(tests: xr.Dataset) -> Iterator[str]:
    yield from of_study(tests, _factors(tests.p_value))
    yield (
        "Schultheis and Singhaniya's five hypotheses were tested at a level of "
        f"{tests.attrs['alpha']:g}, divided among {tests.attrs['family']:,} tests."
    )


def _search(sought: str, result: xr.Dataset) -> Iterator[str]:
    attrs = result.attrs
    rule = "the marginal likelihood" if attrs["rule"] == "evidence" else "a trained classifier"
    aim = "the verdict names" if "tried_power" in result else f"{rule} recovers"
    yield from of_study(result)
    yield (
        f"We searched for {sought} with which {aim} the true model, under {noise_of(result)}. The "
        f"rates were then counted on {attrs['tested']:,} fresh data sets from each model"
        + ", simulated at a pilot's values" * bool(attrs.get("pilot"))
        + "."
    )


of_best_design = partial(_search, "the points")
of_trials_needed = partial(_search, "a number of trials")


def _factors(values: xr.DataArray) -> list[str]:
    return [str(name) for name in values.coords if name not in RESERVED]


def _software(result: xr.Dataset) -> str:
    libraries = f" ({result.attrs['versions']})" if "versions" in result.attrs else ""
    return (
        f"We used pbcm_dask {result.attrs['pbcm_dask']}{libraries}, with seed "
        f"{result.attrs['seed']}."
    )
