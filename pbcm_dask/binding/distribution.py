"""A model that returns the distribution of each trial's responses."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from ..distributions.foreign import onsets_of
from ..numerics.tiles import tiles
from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.data import Data, padded
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError, ModelError
from ..vocabulary.model import Formula, Model
from ..vocabulary.noise import OwnNoise
from ..vocabulary.noisier import LAPSE_RATES
from ..vocabulary.responses import column_names
from ..vocabulary.situation import Situation
from ..vocabulary.streams import stream
from .bound import BoundModel, Diagnosis, Layout
from .finite_differences import probes
from .level_probes import LevelProbes
from .ranks import DRAWS, rank_residuals
from .responses import responses_of, shared_responses
from .trial_batches import TrialBatches
from .trials import Trials, densities, sampler


class BoundDistribution(BoundModel):
    block = 64
    costly = True
    lapse = 0.0
    """The share of trials, beyond any of the model's own, that may fall anywhere."""

    def __init__(self, model: Model, situation: Situation) -> None:
        super().__init__(model, situation)
        self.responses = responses_of(model, situation.design).responses
        self.trials = TrialBatches(model, situation.designs)
        self.path = self.trials.path

    @classmethod
    def suits(cls, model: Model, situation: Situation) -> bool:
        return isinstance(model, Formula) and isinstance(situation.noise, OwnNoise)

    @classmethod
    def check(cls, model: Model, situation: Situation) -> Layout:
        responses = responses_of(model, situation.design).responses
        if situation.loss != "nll":
            raise InputError("A distribution is fitted by its likelihood, so leave loss out.")
        if situation.informed_by is not None and len(responses) > 1:
            raise InputError("Data can inform a cross-fit only where a trial has one response.")
        return Layout(situation.design.points, column_names(responses))

    @classmethod
    def check_rivals(cls, models: Sequence[Model], situation: Situation) -> None:
        if len(models) > 1:
            shared_responses(models, situation.design)

    @classmethod
    def probe(cls, model: Model, situation: Situation, values: Floats) -> Floats:
        trials, design, found = Trials(model, [situation.design]), np.zeros(1, int), []
        for own in np.hsplit(values, values.shape[1]):
            y = trials.singly(sampler(stream(0)), own, design, ())
            found.append(np.vstack([*y, *trials.singly(densities, own, design, list(y))]))
        return np.hstack(found)

    @classmethod
    def learns(cls, model: Model, design: Design) -> bool:
        order = np.random.default_rng(0).permutation(design.rows)
        shuffled = Design({k: v[order] for k, v in design.columns.items()}, design.observed[order])
        trials, first = Trials(model, [design, shuffled]), np.zeros(1, int)
        values = trials.probes(8)
        y = trials.singly(sampler(stream(0)), values[:, :1], first, ())
        own = trials.singly(densities, values, first, list(y))[:, order]
        other = trials.singly(densities, values, first + 1, list(y[:, order]))
        return not np.allclose(own, other, rtol=1e-9, equal_nan=True)

    @cached_property
    def onsets(self) -> Integers:
        def lowest(values: Floats) -> list[Floats]:
            return self.trials.apply(lambda returned, *_: onsets_of(returned), values, 0)

        (values, others), found = self.trials.probes(2).T, set[int]()
        for source in self.space.sources.values():
            rows, moved = np.ravel(getattr(source, "rows", source)), values.copy()
            moved[rows] += 0.01 * (others - values)[rows]
            if any(
                np.any(abs(a - b) > 0) for a, b in zip(lowest(values), lowest(moved), strict=False)
            ):
                found.update(rows)
        return np.array(sorted(found), int)

    def at_probes(self, moved: Floats, data: Data) -> Floats:
        if self._level_probes:
            return self._level_probes(self.predict, moved, data)
        return super().at_probes(moved, data)

    @cached_property
    def _level_probes(self) -> LevelProbes | None:
        """Unless one trial's level matters on other trials."""
        if self.space.orders or not self.space.levels:
            return None
        values, design = self.trials.probes(8), np.arange(8) % len(self.points)
        data, moved = self.simulate(values, design, stream(0)), probes(values, self.space.box)
        shared = LevelProbes(self.space, self.situation.designs)
        same = np.allclose(
            shared(self.predict, moved, data), self.predict(moved, data), 1e-12, 1e-12, True
        )
        return shared if same else None

    def predict(self, values: Floats, data: Data, keys: Keys | None = None) -> Floats:
        y = [self._on_rows(each, data.design) for each in data.columns.values()]
        logs = self._at_points(self.trials.log_density(values, data.design, y), data.design)
        blocks = np.ascontiguousarray(logs[: data.rows]).reshape(data.rows, -1, data.size)
        if self.lapse:
            anywhere = np.log(self.lapse) - self._log_extent(data)
            blocks = np.logaddexp(blocks + np.log1p(-self.lapse), anywhere)
        if data.weight is not None:  # what pads may be impossible
            np.copyto(blocks, 0, where=data.weight[:, None] == 0)
        return blocks.reshape(data.rows, -1)

    def simulate(self, values: Floats, design: Integers, rng: np.random.Generator) -> Data:
        y = [self._at_points(each, design) for each in self.trials.draw(values, design, rng)]
        return self.data(dict(zip(column_names(self.responses), y, strict=True)), design)

    def draws(self, values: Floats, design: int, count: int, seed: int = 0) -> Floats:
        try:
            drawn = self.trials.apply(sampler(stream(seed), (count,)), values, design)
        except ModelError:  # its rvs takes no size
            return super().draws(values, design, count, seed)
        return drawn[..., np.flatnonzero(self.trials.designs[design].observed)]

    def conditions(self, design: Design) -> Integers:
        """Without a target angle or the like, which would give each trial one of its own."""
        few = design.with_few_levels()
        return (few if few.columns else design).conditions()[1]

    def residuals(self, values: Floats, data: Data) -> Floats:
        recorded, parts = np.array([*data.columns.values()]), []
        for number, design in enumerate(data.design):
            drawn = self.draws(values[:, number], design, DRAWS)
            pool = np.hstack([recorded[:, None, : drawn.shape[-1], number], drawn])
            parts.append(padded(rank_residuals(pool, self.responses).T, data.rows).T)
        return np.stack(parts, axis=-1)

    def noisier(self) -> dict[str, list[BoundModel]]:
        return {"lapses": [*map(self._lapsing, LAPSE_RATES)]}

    def defined(self, design: int) -> float:
        return self._defined

    def diagnose(self) -> Diagnosis:
        return Diagnosis(self.path, undefined=1 - self._defined)

    @cached_property
    def _defined(self) -> float:
        def share(count: int) -> float:
            values, valid = self.trials.probes(count), []
            for tile in tiles(count, self.trials.rows):
                data = self.simulate(values[:, tile], np.zeros(count, int)[tile], stream(0))
                valid.append(np.isfinite(data.y).all(axis=0))
            return float(np.concatenate(valid).mean())

        return 1.0 if share(64) == 1 else share(4096)

    def _lapsing(self, rate: float) -> Self:
        made = copy.copy(self)
        made.lapse = rate
        return made

    def _log_extent(self, data: Data) -> Floats:
        """Of the box that holds each data set, which is the same for all rivals."""
        total, real = np.zeros(data.size), data.counted > 0
        for y, response in zip(data.columns.values(), self.responses, strict=True):
            width = y.max(0, where=real, initial=-np.inf) - y.min(0, where=real, initial=np.inf)
            total += np.log(np.where(width > 0, width, 1) + response.is_discrete)
        return total

    # A model sees the trials without a response too, since its later ones may depend on them.

    @cached_property
    def _rows(self) -> Integers | None:
        """Each point's row, by design, unless they are the same. Padding gets the rows left."""
        designs = self.trials.designs
        if all(each.observed.all() for each in designs):
            return None
        observed = np.column_stack(
            [padded(each.observed.astype(float), self.trials.rows) for each in designs]
        )
        return np.argsort(observed == 0, axis=0, kind="stable")

    def _on_rows(self, y: Floats, design: Integers) -> Floats:
        y = padded(y, self.trials.rows)
        if self._rows is None:
            return y
        spread = np.empty(y.shape)
        np.put_along_axis(spread, self._rows[:, design], y, axis=0)
        return spread

    def _at_points(self, values: Floats, design: Integers) -> Floats:
        if self._rows is None:
            return values
        rows = self._rows[: self.points.max(), np.resize(design, values.shape[1])]
        return np.take_along_axis(values, rows, axis=0)
