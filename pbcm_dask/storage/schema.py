"""Every stored variable, declared once, and how a result is cut into cells."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Index = tuple[int, ...]
Cell = dict[str, NDArray[Any]]
"""What one task makes: a block of each of its stage's variables."""

PATHS = ("batched", "compiled", "looped", "simulated")


class Variable(NamedTuple):
    dims: tuple[str, ...]
    """Those that follow the dimensions along which its stage is cut."""
    meaning: str
    dtype: str = "float64"


_RULE = ("classifier", "nbs")
_TEST = ("pair", "hypothesis")
_OWN = ("generator", "parameter")

VARIABLES = {
    "truth": Variable(("parameter",), "generating parameter values"),
    "y": Variable(("point",), "simulated data"),
    "recorded": Variable(("record", "point"), "every simulated response and outcome"),
    "loss": Variable((), "least loss found; NaN if the fit failed"),
    "estimate": Variable(("parameter",), "fitted parameter values"),
    "evidence": Variable((), "log marginal likelihood"),
    "score": Variable(("criterion",), "criterion's value; NaN if it does not apply"),
    "score_error": Variable(("criterion",), "Monte Carlo standard error of the score"),
    "path": Variable(
        (),
        "how the model is called: " + ", ".join(map("{}={}".format, range(4), PATHS, strict=True)),
    ),
    "clipped": Variable((), "share of the prior with a prediction that is clipped"),
    "undefined": Variable((), "share of the prior that is not finite, and never generates"),
    "coarseness": Variable((), "distance to the table over distance to a twin; above 2 is coarse"),
    "obstacle": Variable(("letter",), "the line that stopped compiling, in UTF-8", "uint8"),
    "mdl_penalty": Variable((), "MDL less the negative log-likelihood"),
    "table_rows": Variable(("line", "column"), "part of a simulator's table"),
    "accuracy": Variable((*_RULE, "pair"), "share correct among decided test cases"),
    "accuracy_se": Variable((*_RULE, "pair"), "standard error of accuracy over test cases"),
    "cannot_say": Variable((*_RULE, "pair"), "share of test cases left undecided"),
    "cannot_say_se": Variable((*_RULE, "pair"), "standard error of cannot_say over test cases"),
    "runtime": Variable((*_RULE, "pair"), "CPU seconds to train and classify"),
    "confusion": Variable((*_RULE, "generator", "model"), "chance of each choice, by generator"),
    "inversion": Variable((*_RULE, "generator", "model"), "chance of each generator, by choice"),
    "parameter_correlation": Variable(_OWN, "correlation of true and fitted values"),
    "parameter_bias": Variable(_OWN, "mean of fitted less true values"),
    "parameter_rmse": Variable(_OWN, "root mean square of fitted less true values"),
    "failed": Variable(("generator",), "data sets with a failed fit"),
    "p_value": Variable(_TEST, "uncorrected one-sided p-value against the hypothesis"),
    "paper_p_value": Variable(_TEST, "the same, with the paper's tail test for 4 and 5"),
    "effect": Variable(_TEST, "share of pairs (1 to 3) or differences (4, 5) against it"),
    "nested": Variable(_TEST, "A's range spans B's (4), or B's spans A's (5)", "bool"),
    "violated": Variable(_TEST, "p_value is below alpha / family", "bool"),
}

OBSERVED = {
    "loss": Variable((), "loss at the estimate; a simulator's is measured on fresh runs"),
    "raw_loss": Variable((), "loss as the cross-fit's fitter finds it"),
    "raw_estimate": Variable(("parameter",), "estimate as the cross-fit's fitter finds it"),
    "withheld": Variable(("criterion", "letter"), "why it casts no vote, in UTF-8", "uint8"),
    "adequacy": Variable((), "p-value of the misfit"),
    "misfit": Variable((), "deviance over that of data simulated at the estimate"),
    "against_constant": Variable((), "p-value of an F test against the mean"),
    "evidence_under": Variable(("assumption",), "log marginal likelihood under a noisier noise"),
    "evidence_if_noisier": Variable((), "log marginal likelihood under the mixture of noises"),
    "evidence_error": Variable((), "Monte Carlo error of the log marginal likelihood"),
    "error_if_noisier": Variable((), "the same under the mixture of noises"),
    "aic_if_wider": Variable((), "AIC of the best fit within wider ranges"),
    "bic_if_wider": Variable((), "BIC of the best fit within wider ranges"),
    "range_used": Variable((), "least share of a range between an estimate and 0"),
    "parameter_count": Variable((), "free parameters in this participant's design"),
    "variance_ratio": Variable((), "Pearson's chi-square over its degrees of freedom"),
    "deviance": Variable((), "G² against a perfect fit to the counts"),
    "df": Variable((), "its degrees of freedom"),
    "prediction": Variable(("point",), "prediction at the estimate"),
    "curve": Variable(("step",), "fitted curve between the points"),
} | {name: VARIABLES[name] for name in ("estimate", "evidence", "score", "score_error")}
"""What a comparison finds for each model and participant."""

VARIABLES |= {f"observed_{name}": variable for name, variable in OBSERVED.items()}

RESERVED = {
    *VARIABLES,
    *({dim for each in VARIABLES.values() for dim in each.dims} - {"step", "letter", "assumption"}),
    *("generator", "fitter", "replicate", "source", "table", "part", "checkpoint"),
}
"""Names that a factor cannot have."""


@dataclass(frozen=True)
class Stage:
    """One kind of task: the variables that it owns, and how they are cut into cells."""

    name: str
    cuts: Mapping[str, int]
    """The leading dimensions of each variable, and a cell's length along each."""
    variables: tuple[str, ...]
    sizes: Mapping[str, int]
    """The length of every dimension."""
    hidden: bool = False
    """Whether it is checkpointed without being part of the result."""

    def dims(self, variable: str) -> tuple[str, ...]:
        return (*self.cuts, *VARIABLES[variable].dims)

    def shape(self, variable: str) -> tuple[int, ...]:
        return tuple(self.sizes[dim] for dim in self.dims(variable))

    @property
    def blocks(self) -> Index:
        return tuple(-(-self.sizes[dim] // length) for dim, length in self.cuts.items())

    @property
    def cells(self) -> int:
        return math.prod(self.blocks)

    def indices(self) -> Iterator[Index]:
        return np.ndindex(self.blocks)

    def span(self, dim: str, block: int) -> range:
        length = self.cuts[dim]
        return range(block * length, min((block + 1) * length, self.sizes[dim]))

    def region(self, index: Index) -> tuple[slice, ...]:
        spans = map(self.span, self.cuts, index, strict=True)
        return tuple(slice(span.start, span.stop) for span in spans)

    def fill(self, index: Index, values: Mapping[str, Any]) -> Cell:
        """Shape values as this cell's blocks, padding with NaN what is short or absent."""
        lead = tuple(part.stop - part.start for part in self.region(index))
        cell = {}
        for name in self.variables:
            dtype, trailing = VARIABLES[name].dtype, self.shape(name)[len(lead) :]
            cell[name] = np.full(lead + trailing, np.nan if dtype == "float64" else 0, dtype)
            if name in values:
                given = np.shape(values[name])[np.ndim(values[name]) - len(trailing) :]
                corner: Any = (..., *map(slice, given))
                cell[name][corner] = values[name]
        return cell
