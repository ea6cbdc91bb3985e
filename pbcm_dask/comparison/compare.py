"""Which model produced these data?"""

import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import xarray as xr

from ..crossfitting.crossfit import Observed, plan
from ..crossfitting.plan import Plan
from ..crossfitting.study import Step
from ..execution.opening import conclude, conclusion_of
from ..execution.run import PATIENCE, run
from ..numerics.tiles import quietly_on_one_core
from ..storage.schema import OBSERVED
from ..storage.store import Location
from ..vocabulary.digests import digest
from ..vocabulary.errors import whole
from ..vocabulary.model import Model, as_models
from ..vocabulary.noise import Noise
from ..vocabulary.situation import Grid, describe
from .affordable import affordable
from .close_calls import with_close_calls_settled
from .conclusions import concluded
from .estimates import describe_models, labelled
from .free_runs import with_task
from .inputs import read_participants
from .intervals import in_crossfit, with_intervals
from .labelling import of_participants, of_simulations
from .observed import SIZES, examine
from .own_response import refuse_own_response
from .populations import with_hierarchy
from .replicated import with_replications
from .rule_records import held_out, with_network
from .samples import Sample, samples_of
from .single_trials import pooled_trials
from .verdict import MIN_ADEQUACY, MIN_PROBABILITY, Standard, as_prior

_SAME_FOR_EVERYONE = ["low", "high", "prior"]


def compare(
    models: Sequence[Model],
    data: Any = None,
    *,
    x: Any = None,
    y: Any = None,
    counts: Any = None,
    noise: Noise | None = None,
    task: Any = None,
    by: Any = None,
    block: str | None = None,
    where: str | None = None,
    prior: Mapping[str, float] | None = None,
    loss: str | None = None,
    fit: Any = None,
    criteria: Iterable[str] | None = None,
    informed: bool = False,
    replicates: int | None = None,
    seed: int | None = None,
    min_probability: float = MIN_PROBABILITY,
    min_adequacy: float = MIN_ADEQUACY,
    robust: bool = True,
    progress: bool | None = None,
    store: Location | None = None,
    reuse: Location | None = None,
    chunk: int | None = None,
    patience: float | str = PATIENCE,
) -> xr.Dataset:
    """Decide which model produced the data, and show how well their design can tell.

    It runs on threads, or on the current cluster.

    Parameters
    ----------
    models : list of models
    data : path, DataFrame, xarray data or dict of columns, optional
        Without it, `x`, `y`, `counts` and `by` hold the values themselves.
    x : str, list of str or dict
        The columns of the predictors. A dict maps a model's arguments to columns.
    y, counts : str
        The column of responses on the models' scale, or that of counts. Give one of them. For
        models of a choice and its time, `y` lists both.
    noise : noise, optional
        Such as ``Binomial("trials")``, or ``Gaussian()`` if the scatter is unknown. Models that
        return a distribution need none.
    task : task, optional
        For agents, in place of `y` and `noise`.
    by : str, optional
        The column of participants. Each gets a verdict, and so does the group.
    block : str, optional
        The column of blocks, in each of which agent and task start afresh.
    where : str, optional
        The rows to keep, such as ``"phase == test"``.
    prior : dict, optional
        A weight for each model, by its name. They are equal by default.
    loss : {"nll", "mse"}, optional
        The default is the negative log-likelihood, where there is one.
    fit : Search or Metropolis, optional
    criteria : list of str, optional
        Those to show beside the verdict, or ``"all"``. By default, all but "cv_forward" and
        "cv_kfold", or for agents and distributions "aic", "bic" and "evidence".
    informed : bool
        Simulate near the observed data instead of across the priors.
    replicates : int, optional
        Data sets from each model. Two thirds train the rules, and one third tests them.
        By default 1,500, or as few as 150 for costly agents and distributions.
    seed : int, optional
        Without one, a store's own is used, or one is drawn and recorded.
    min_probability, min_adequacy : float
        What a model must reach to win. Otherwise the winner is "cannot say".
    robust : bool
        Whether a winner must also survive lapses, overdispersion, an outlier and other ranges.
    progress : bool, optional
        Whether to show a progress bar. By default, only in a terminal.
    store : path, optional
        A folder in which finished work is kept. The same call resumes it, and `open` reads it.
    reuse, chunk, patience : optional
        As for `crossfit` and `run`.

    Returns
    -------
    xarray.Dataset
        With the `winner`, and each model's `probability`, `adequacy` and `estimate`. Pass it to
        `summary` or `report`.

    Examples
    --------
    >>> t, recall = [1, 3, 6, 9, 12, 18], [0.94, 0.77, 0.40, 0.26, 0.24, 0.16]
    >>> models = [pb.models.power, pb.models.exponential]
    >>> result = pb.compare(models, x=t, y=recall, noise=pb.Binomial(100), seed=1)
    >>> result.probability.idxmax().item()
    'exponential'
    """
    models = as_models(models, least=2)
    weights = as_prior(prior, [model.name for model in models])
    standard = Standard(weights, min_probability, min_adequacy, robust)
    everyone = read_participants(models, data, x, y, counts, noise, task, by, block, where)
    samples = samples_of(models, everyone, informed, fit=fit, loss=loss, task=task)
    if task is None:
        refuse_own_response(models, everyone)
    labels = None if by is None else [each.label for each in everyone]
    settings = {
        "min_probability": min_probability,
        "min_adequacy": min_adequacy,
        "robust": int(robust),
        "response": next((name for name in (y, counts) if isinstance(name, str)), "y"),
        "where": where or "",
    }
    given = (
        labels,
        by if isinstance(by, str) else "",
        [(e.design, e.y, e.dropped) for e in everyone],
    )
    trials = [pooled_trials(sample.members) for sample in samples]
    observed = Observed(
        [sample.data for sample in samples],
        Step(("fitter", "participant"), partial(examine, standard, trials)),
        [f"observed_{name}" for name in OBSERVED],
        SIZES,
        settings | {"prior": standard.prior.tolist(), "participants": digest(given)[:16]},
    )
    grid = Grid(lambda design: samples[design].situation, design=range(len(samples)))
    replicates, criteria, saved = affordable(models, samples, replicates, criteria)
    replicates = whole("replicates", replicates, 30, 10**6)
    planned = plan(models, grid, replicates, seed, criteria, store, reuse, chunk, observed=observed)

    computed = run(
        planned.dataset(with_tables=True),
        sys.stderr.isatty() if progress is None else progress,
        patience,
    )
    if planned.store and (result := conclusion_of(planned.store)) is not None:
        return result
    with quietly_on_one_core():
        result = _decided(planned, computed := computed.compute(), samples, standard)
    result.attrs |= settings | {"informed": int(informed)} | ({"saved": saved} if saved else {})
    models, pooled = planned.study.models, labels is not None and not informed
    recovery = partial(in_crossfit, models, computed)
    result, sampled = with_intervals(result, models, samples, recovery, keep=pooled)
    result = with_replications(result, models, samples, y)
    if pooled:
        result = with_hierarchy(result, models, sampled)
    if labels is None:
        result = result.isel(design=0, drop=True).drop_vars("design_number")
    result = labelled(result, labels, by)
    result = concluded(result if task is None else with_task(result, models, everyone, task))
    if planned.store:
        conclude(planned.store, result)
    return result


def _decided(
    planned: Plan, computed: xr.Dataset, samples: list[Sample], standard: Standard
) -> xr.Dataset:
    """Every participant's verdict, in their order, with the simulations behind it."""
    situation = planned.situations[0,].situation
    described = describe_models(planned.study.models, samples[0].members[0].given.design)
    parts, simulations = [], []
    for number, sample in enumerate(samples):
        own = computed.isel(design=number, drop=True)
        if "evidence" not in own and situation.informed_by is None:
            bounds = planned.bound_models((number,), own.get("table_rows"))
            own = with_network(own, bounds, sample.data, planned.study.seed)
        own = with_close_calls_settled(own, planned, number, sample.data, standard)
        found = described.assign(of_participants(own, sample.members, sample.data))
        found = standard.decide(found.assign(design_number=number))
        parts.append(found.assign_coords(participant=sample.numbers))
        simulations.append(of_simulations(own))
    varying = [str(name) for name in parts[0].data_vars if name not in _SAME_FOR_EVERYONE]
    result = xr.concat(parts, "participant", varying, join="outer", fill_value={"condition": ""})
    result = result.sortby("participant").transpose("participant", ...)
    replicates = computed.sizes["replicate"]
    return result.assign(xr.concat(simulations, "design")).assign_attrs(
        result="compare",
        seed=planned.study.seed,
        loss=situation.loss,
        fit=describe(situation.fit),
        nbs=replicates - held_out(replicates),
        nts=held_out(replicates),
    )
