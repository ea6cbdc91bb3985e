"""An agent in a task: it predicts the log-likelihood of each trial's responses."""

import copy
from functools import cached_property
from typing import Self

import numpy as np

from ..agents.agent import Agent
from ..agents.replay import Replay
from ..agents.simulation import Simulation
from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.data import Data
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError
from ..vocabulary.losses import LogLikelihood
from ..vocabulary.model import Model, by_columns
from ..vocabulary.noisier import LAPSE_RATES
from ..vocabulary.situation import Situation
from .bound import BoundModel, Diagnosis, Layout

_PATHS = {"lanes": "batched", "numba": "compiled", "python": "looped"}
_SESSIONS = 4
_SHORT_PROBE = 8
"""Trials. Python is slow, so only the first probe runs a whole session."""


class TwoOptions(LogLikelihood):
    """One probability gives the other, and so the expected curvature, which takes fewer steps."""

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        chosen = np.exp(mean)
        return np.full(mean.shape, -1.0), chosen / np.maximum(1 - chosen, 1e-8)


class BoundAgent(BoundModel):
    costly = True
    lapse = 0.0
    """The share of choices that are guesses."""

    def __init__(self, model: Model, situation: Situation) -> None:
        self.check(model, situation)
        super().__init__(model, situation)
        self.replay = Replay(model, situation.task, situation.designs)
        self.options = np.array(situation.task.options)
        # Few choices leave many parameters loose, and one start then misses 1 optimum in 20.
        self.many_optima = len(self.space) > 3 and self.points.min() < 50 * len(self.space)
        if situation.task.options == (2,):
            self.loss = TwoOptions()

    @classmethod
    def suits(cls, model: Model, situation: Situation) -> bool:
        return isinstance(model, Agent) or situation.task is not None

    @classmethod
    def check(cls, model: Model, situation: Situation) -> Layout:
        if situation.task is None:
            raise InputError(f"Agent {model.name!r} needs a task, as in task=pb.models.bandit.")
        if not isinstance(model, Agent):
            raise InputError(f"Only agents can do a task. Write {model.name!r} with @pb.agent.")
        if drawn := situation.task.written.keys() & by_columns([model]):
            raise InputError(
                f"No parameter can vary by {min(drawn)!r}, which is not fixed before the session. "
                "Give the agent a parameter for each level, and let it choose between them."
            )
        return Layout(situation.design.points, tuple(situation.task.written))

    @classmethod
    def probe(cls, model: Model, situation: Situation, values: Floats) -> Floats:
        replay = Replay(model, situation.task, [situation.design], "python")
        played = np.concatenate([*replay.rehearsed.columns.values()])
        chances = np.zeros((replay.rehearsed.rows * replay.width, values.shape[1]))
        for number, own in enumerate(values.T):
            for place, chance, _, _ in replay.steps(own, replay.rehearsed):
                chances[place, number] = chance
                if number and place >= _SHORT_PROBE * replay.width:
                    break
        return np.vstack([chances, played.repeat(values.shape[1], axis=1)])

    @classmethod
    def learns(cls, model: Model, design: Design) -> bool:
        return True

    @cached_property
    def simulation(self) -> Simulation:
        return Simulation(self.replay)

    def simulate(self, values: Floats, design: Integers, rng: np.random.Generator) -> Data:
        return self.data(self.simulation(values, design, rng), design)

    def predict(self, values: Floats, data: Data, keys: Keys | None = None) -> Floats:
        chances = self.replay.chances(values, data)
        if self.lapse:
            chances = chances + self.lapse * (1 / self.options[:, None] - chances)
        np.log(chances, out=chances)
        return chances[:, 0] if self.replay.width == 1 else chances.sum(axis=1)

    def total(self, values: Floats, data: Data, keys: Keys | None = None) -> Floats:
        total = self.replay.loss(self.space.filled(values), data, self.lapse).ravel()
        return np.where(np.isnan(values).any(axis=0), np.nan, total)

    def scan(self, data: Data) -> Floats:
        return self.replay.loss(self.space.at(self.table_unit), data, self.lapse, shared=True)

    def expect(self, values: Floats, data: Data) -> Floats:
        """The chance of option 1, given the trials before, where the first response has two."""
        if self.options[0] != 2 or not self.options.all():
            return super().expect(values, data)
        return self.replay.chances(values, data, option=1)[:, 0]

    def variance(self, mean: Floats, data: Data) -> Floats:
        return mean * (1 - mean)

    def residuals(self, values: Floats, data: Data) -> Floats:
        """A kind for each option of each choice, and for whether the last one was repeated."""
        if not self.options.all():
            return super().residuals(values, data)
        most = self.options.max()
        offered = np.array([self.replay.chances(values, data, each) for each in range(1, most)])
        kinds = []
        for place, (count, made) in enumerate(
            zip(self.options, data.columns.values(), strict=False)
        ):
            others = offered[: count - 1, :, place]
            p = np.concatenate([1 - others.sum(axis=0, keepdims=True), others])
            last = np.roll(made, 1, axis=0).astype(int)
            last[0] = 0
            events = [(made == each, p[each]) for each in range(int(count == 2), count)]
            events.append((made == last, np.take_along_axis(p, last[None], axis=0)[0]))
            kinds += [(y - p) / np.sqrt(np.maximum(p * (1 - p), 1e-300)) for y, p in events]
        return np.array(kinds)

    def information(self, values: Floats, design: int) -> Floats:
        """A mean over sessions, since what one of them tells depends on the choices made in it."""
        each = super().information(values.repeat(_SESSIONS, axis=1), design)
        return each.reshape(*each.shape[:2], values.shape[1], _SESSIONS).mean(axis=-1)

    def noisier(self) -> dict[str, list[BoundModel]]:
        return {"lapses": [*map(self._lapsing, LAPSE_RATES)]} if self.options.all() else {}

    def _lapsing(self, rate: float) -> Self:
        made = copy.copy(self)
        made.lapse = rate
        return made

    def diagnose(self) -> Diagnosis:
        return Diagnosis(_PATHS[self.replay.path.name])

    def obstacle(self, simulated: bool) -> str:
        if (path := self.replay.path).obstacle:
            return path.obstacle
        slow = simulated and self.simulation.path.obstacle
        return f"{slow}, so it and its task were simulated in Python" if slow else ""
