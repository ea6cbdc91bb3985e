"""How a lazy result tells `run` about its work."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import xarray as xr

from ..storage.store import Store

Task = Callable[[], object]


class Phase(NamedTuple):
    """Tasks that need nothing from each other, and leave their results in the store.

    Any of them may run twice, or on any worker.
    """

    name: str
    size: int
    tasks: Iterator[Task]


class Job(ABC):
    """It rides in a dataset's `encoding`, which selections keep and files do not."""

    @property
    @abstractmethod
    def store(self) -> Store | None: ...

    @abstractmethod
    def phases(self, selection: xr.Dataset) -> Iterator[Phase]:
        """The work that a selection of our dataset needs, in order."""

    def attach(self, dataset: xr.Dataset) -> xr.Dataset:
        dataset.encoding["job"] = _Local(self)
        return dataset

    @staticmethod
    def of(dataset: xr.Dataset | xr.DataArray) -> Job | None:
        return getattr(dataset.encoding.get("job"), "job", None)


class _Local:
    """Keeps a job, with its models' code, out of copies and pickles of a result."""

    def __init__(self, job: Job | None = None) -> None:
        self.job = job

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Local, ()
