"""Which rows are the categories of one multinomial, and how many trials they share."""

import numpy as np
import pandas as pd

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.multinomial import Multinomial
from .columns import Columns


def group_numbers(columns: Columns, noise: Multinomial, given: Integers | None) -> Integers:
    """A number for each row's group. In a wide table, no group reaches beyond its own row."""
    table = columns.table
    keys = [np.zeros(table.rows, int) if given is None else given]
    keys += [table.labels(name) for name in noise.group_columns]
    if columns.width > 1:
        keys.insert(0, np.arange(table.rows) // columns.width)
    return pd.Series(keys[0]).groupby(keys).ngroup().to_numpy()


def totals(columns: Columns, counts: Floats, groups: Integers) -> Floats:
    """Each row's group total. No given total checks these, so a group must look complete."""
    table, name = columns.table, columns.response
    who = np.zeros(table.rows, int) if columns.by is None else table.labels(columns.by)
    each_group = pd.Series(counts).groupby([who, groups])
    total, size = (each_group.transform(how).to_numpy() for how in ("sum", "size"))
    used: Flags = total > 0
    table.refuse(
        used & np.isnan(counts),
        lambda row: f"{table.quote(name, row)}, so its group has no total. Write 0 for none.",
    )
    table.refuse(
        used & pd.DataFrame(dict(enumerate([who, groups, *_flat(columns)]))).duplicated().values,
        lambda _: (
            "an earlier category of this group has the same predictors. Name the participant "
            "with by=, every column that tells conditions apart with groups=, and the category "
            "in x."
        ),
    )
    table.refuse(
        used & (size < np.maximum(2, pd.Series(size).groupby(groups).transform("max").to_numpy())),
        lambda _: (
            "this group has one category, or fewer than it has for another participant. Give "
            "every category a count, even of 0, and check groups=."
        ),
    )
    return total


def _flat(columns: Columns) -> list[np.ndarray]:
    return [part for x in columns.predictors.values() for part in x.reshape(len(x), -1).T]
