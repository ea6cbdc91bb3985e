"""Searching a task's settings, as a design of one point."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..vocabulary.design import Design
from ..vocabulary.errors import InputError
from ..vocabulary.situation import Situation
from .design_search import DesignSearch
from .design_space import Choice


def settings_varied(start: Situation, allowed: Any) -> Design | None:
    """The present values of the task's settings that candidates or ranges name, if they do."""
    if start.task is None:
        return None
    settings = {k: v for k, v in start.task.settings.items() if k not in start.design.columns}
    named = list(allowed) if isinstance(allowed, Mapping) else []
    if start.design.columns and settings.keys().isdisjoint(named):
        return None
    if not named or not settings.keys() >= {*named}:
        raise InputError(
            "Let candidates or ranges name either columns of x alone, or settings of task "
            f"{start.task.name!r} alone: it has {', '.join(settings) or 'none'}."
        )
    return Design({name: np.array([settings[name]]) for name in named}, np.ones(1, bool))


class SettingsSearch(DesignSearch):
    def situation(self, choice: Choice) -> Situation:
        chosen = self.space.columns(choice) if choice else {}
        task = self.start.task.using(**{name: each.item() for name, each in chosen.items()})
        return replace(self.start, task=task)

    def design(self, choice: Choice) -> Design:
        settings, names = self.situation(choice).task.settings, self.space.columns(self.tried[0])
        return Design({name: np.array([settings[name]]) for name in names}, np.ones(1, bool))
