"""Searching a space of designs, each of which can be judged only with noise."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from ..binding.kinds import layout_of
from ..vocabulary.design import Design
from ..vocabulary.situation import Situation
from ..vocabulary.streams import seed_for, stream
from .design_scores import Scorer
from .design_space import Choice, Space

START: Choice = ()
"""The user's own design, which need not lie in the space."""

_PARENTS = 6
_CHILDREN = 20
_MOST_SHARED_POINTS = 256


@dataclass
class DesignSearch:
    """Many designs get a few replicates. The leaders get more, and are varied to make the next."""

    scorer: Scorer
    space: Space
    start: Situation
    replicates: int
    """Of a design's first round."""
    effort: int
    _won: dict[Choice, float] = field(default_factory=lambda: defaultdict(float))
    _rounds: Counter[Choice] = field(default_factory=Counter)

    def winner(self) -> Choice:
        if everything := self.space.everything(150 * self.effort):
            self._run(everything)
        else:
            self._evolve()
        self._run(self._leaders(12), length=2)
        varied_enough = len(self.start.design.conditions()[0]) >= self.space.distinct
        finalists = [START] * varied_enough + self._leaders(4)
        self._run(finalists, length=8)
        return max(finalists, key=self.recovery)

    def recovery(self, choice: Choice) -> float:
        return self._won[choice] / self._rounds[choice]

    @property
    def tried(self) -> list[Choice]:
        return [choice for choice in self._won if choice != START]

    def situation(self, choice: Choice) -> Situation:
        return replace(self.start, x=self.space.columns(choice)) if choice else self.start

    def design(self, choice: Choice) -> Design:
        """What was varied."""
        return self.situation(choice).design

    def _evolve(self) -> None:
        space, rng = self.space, stream(seed_for(self.scorer.seed, "search"))
        self._run(space.drawn(rng) for _ in range(2 * _CHILDREN * self.effort))
        for _ in range(5 + min(space.points * len(space.shape) // 4, 10)):
            parents = self._leaders(_PARENTS)
            couples = rng.integers(len(parents), size=(4 * _CHILDREN * self.effort, 2))
            children = dict.fromkeys(space.varied(parents[a], parents[b], rng) for a, b in couples)
            new = [child for child in children if child not in self._won]
            self._run([*parents, *new[: _CHILDREN * self.effort]])

    def _leaders(self, count: int) -> list[Choice]:
        return sorted(self._won, key=self.recovery, reverse=True)[:count]

    def _run(self, choices: Iterable[Choice], length: int = 1) -> None:
        choices = list(dict.fromkeys(choices))
        situations = self._sharing_tables(choices)
        found = self.scorer.recovery(situations, length * self.replicates, self._rounds.total())
        for choice, recovery in zip(choices, found, strict=True):
            self._won[choice] += length * recovery
            self._rounds[choice] += length

    def _sharing_tables(self, choices: list[Choice]) -> list[Situation]:
        """A simulator's table is costly, so the early rounds make one for all of their points."""
        situations, start = [self.situation(choice) for choice in choices], self.start
        union = tuple(sorted({point for choice in choices for point in choice}))
        if (
            self.scorer.has_evidence
            or START in choices
            or len(union) > _MOST_SHARED_POINTS
            or np.ndim(start.noise.runs)
            or layout_of(self.scorer.models, start).points != start.design.rows
            or any(column.ndim > 1 for column in start.design.columns.values())
        ):
            return situations
        fit = replace(start.fit, over=self.space.columns(union))
        return [replace(situation, fit=fit) for situation in situations]
