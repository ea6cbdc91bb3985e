"""The best fit so far to each data set of a batch, which every stage of a search tries to beat."""

import numpy as np

from ..binding.bound import BoundModel
from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.data import Data
from .polish import Misfit, polish


class Best:
    """Begins by polishing one start for each data set."""

    def __init__(self, bound: BoundModel, data: Data, start: Floats, most_steps: int) -> None:
        self.bound, self.data, self.most_steps = bound, data, most_steps
        self.misfit = Misfit.of(bound, data)
        self.found = polish(bound, data, self.misfit, np.arange(data.size), start, most_steps)

    @property
    def values(self) -> Floats:
        """As the model takes them. Everything else here is in the space's box coordinates."""
        return self.bound.space.from_box(self.found.values.T)

    @property
    def noise(self) -> Floats:
        """The misfit of one point."""
        return self.misfit(self.found.total) / self.data.points

    @property
    def nat(self) -> Floats:
        """The change of the total that changes the likelihood by a factor of e."""
        return 1 / self.bound.loss.nll_slope(self.found.total, self.data.points)

    def try_from(self, owner: Integers, start: Floats, may_join: bool = True) -> Flags:
        """Polish more starts. Returns the data sets that proved to have several optima."""
        found, rivals = self.found, self.found if may_join else None
        more = polish(self.bound, self.data, self.misfit, owner, start, self.most_steps, rivals)
        differs = np.abs(more.total - found.total[owner]) > 1e-5 * self.misfit(found.total)[owner]
        np.fmin.at(found.total, owner, more.total)
        won, blocked = more.total == found.total[owner], found.blocked.copy()
        for kept, new in zip(found, more, strict=True):
            kept[owner[won]] = new[won]
        found.blocked[:] |= blocked
        return np.bincount(owner[differs & ~more.joined], minlength=self.data.size) > 0
