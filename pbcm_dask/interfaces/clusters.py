"""Dask clusters that are safe by default."""

from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def cluster(
    queue: str | None = None, *, workers: int | None = None, scheduler: str | None = None
) -> Iterator[Client]:
    if queue or scheduler:
        raise NotImplementedError
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as local,
        Client(local) as client,
    ):
        yield client
