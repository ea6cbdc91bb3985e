"""Which model produced your data, could your experiment tell, and which experiment would?"""

# Names are imported on first use: `pbcm --help` need not wait for Dask.
lazy from . import classifiers, distributions, models, paper, plot
lazy from .agents.agent import agent, softmax
lazy from .agents.task import task
lazy from .clusters.cluster import cluster
lazy from .comparison.compare import compare
lazy from .comparison.contrast import contrast
lazy from .comparison.fit import fit
lazy from .comparison.simulate import simulate
lazy from .comparison.trace import trace
lazy from .crossfitting.crossfit import crossfit
lazy from .crossfitting.differences import differences
lazy from .crossfitting.hypotheses import hypotheses
lazy from .crossfitting.recovery import recovery
lazy from .execution.opening import open
lazy from .execution.run import run
lazy from .fitting.metropolis import Metropolis
lazy from .fitting.search import Search
lazy from .planning.best_design import best_design
lazy from .planning.participants import participants_needed
lazy from .planning.trials_needed import trials_needed
lazy from .reading.equations import mpt
lazy from .reading.pooling import pool_trials
lazy from .reporting.export import to_csv
lazy from .reporting.report import report
lazy from .reporting.summary import summary
lazy from .vocabulary.binomial import Binomial
lazy from .vocabulary.constraints import Same
lazy from .vocabulary.errors import PbcmError
lazy from .vocabulary.gaussian import Gaussian
lazy from .vocabulary.levels import By
lazy from .vocabulary.model import model, simulator
lazy from .vocabulary.multinomial import Multinomial
lazy from .vocabulary.noise import Runs
lazy from .vocabulary.poisson import Poisson
lazy from .vocabulary.priors import Prior
lazy from .vocabulary.situation import Grid, Situation

__all__ = [
    "Binomial",
    "By",
    "Gaussian",
    "Grid",
    "Metropolis",
    "Multinomial",
    "PbcmError",
    "Poisson",
    "Prior",
    "Runs",
    "Same",
    "Search",
    "Situation",
    "agent",
    "best_design",
    "classifiers",
    "cluster",
    "compare",
    "contrast",
    "crossfit",
    "differences",
    "distributions",
    "fit",
    "hypotheses",
    "model",
    "models",
    "mpt",
    "open",
    "paper",
    "participants_needed",
    "plot",
    "pool_trials",
    "recovery",
    "report",
    "run",
    "simulate",
    "simulator",
    "softmax",
    "summary",
    "task",
    "to_csv",
    "trace",
    "trials_needed",
]
