"""What all fitters share: the size of their table, and the design that it is made on."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..binding.bound import BoundModel, Fits
from ..vocabulary.arrays import Keys
from ..vocabulary.data import Data
from ..vocabulary.design import as_design
from ..vocabulary.errors import whole
from ..vocabulary.model import Model

MOST_ROWS = 2**22


@dataclass(frozen=True)
class Fitter(ABC):
    """A small immutable object that fits a batch of data sets."""

    _: KW_ONLY
    rows: int | None = None
    """The size of the table, rounded up to a power of 2."""
    over: Any = None
    """A larger `x` on which to make a simulator's table, so that several designs can share it."""
    budget: int | None = None
    """The most runs of each simulator from which `compare` learns its rule."""

    def __post_init__(self) -> None:
        if self.rows is not None:
            whole("rows", self.rows, 2, MOST_ROWS)
        if self.budget is not None:
            whole("budget", self.budget, 1, MOST_ROWS)
        if self.over is not None:
            object.__setattr__(self, "over", as_design(self.over))

    @abstractmethod
    def __call__(self, bound: BoundModel, data: Data, keys: Keys) -> Fits:
        """Fit each data set as if it were alone, with its key as the only source of chance."""

    def refined(self, bound: BoundModel, data: Data, fits: Fits, keys: Keys) -> Fits:
        """The fits to report for observed data, which deserve more than a replicate does."""
        return fits

    def table(self, model: Model, most: int = MOST_ROWS) -> int:
        """How many rows this model's table has, or 0 if none is needed. `most` caps a default."""
        rows = self.rows or self.default_rows(len(model.priors), not model.has_likelihood, most)
        return min(2 ** (rows - 1).bit_length(), MOST_ROWS)

    def evaluations(self, parameters: int) -> int:
        """About how many predictions one fit looks at, for sizing tasks."""
        return 8 * (parameters + 1)

    def default_rows(self, parameters: int, simulated: bool, most: int = MOST_ROWS) -> int:
        if simulated:  # no polish follows, so the table must be fine
            return 2 ** min(5 + 2 * parameters + (parameters < 5), 17)
        return 2 ** min(6 + parameters, 13, most.bit_length() - 1)
