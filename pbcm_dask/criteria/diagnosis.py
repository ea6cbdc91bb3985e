"""What a user should know about a model in a situation, whatever the data."""

from typing import NamedTuple

import numpy as np

from ..binding.bound import Problem
from ..binding.formula import Curve
from ..binding.simulator_table import coarseness
from ..binding.table import tabulate
from .assessment import Withheld
from .description_length import fisher_penalty

COARSE = 2.0


class Diagnosis(NamedTuple):
    path: str
    clipped: float = 0.0
    undefined: float = np.nan
    coarseness: float = np.nan
    mdl_penalty: float = np.nan


def diagnose(problem: Problem, with_mdl: bool) -> Diagnosis:
    source, table = problem.source, problem.table
    if not isinstance(source, Curve):
        if table is None:
            return Diagnosis(source.path)
        return Diagnosis(source.path, 0.0, 1 - table.valid.mean(), coarseness(table))
    table, (low, high) = table or tabulate(source, 256), source.noise.limits
    clipped = table.valid & ((table.means < low) | (table.means > high)).any(axis=0)
    found = Diagnosis(source.path, clipped.mean(), 1 - table.valid.mean())
    try:
        return found._replace(mdl_penalty=fisher_penalty(source)[0]) if with_mdl else found
    except Withheld:
        return found
