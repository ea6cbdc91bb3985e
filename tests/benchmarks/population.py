"""How often a group's verdict and intervals are right, and what they cost.

Run `python -m tests.benchmarks.population PART [COUNT]`, where PART is verdicts, shares, people,
means, planning, cost or peer. The peer needs the path of a Python with NumPyro in place of COUNT.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.comparison.candidates import candidate, inferred, most_common_if_noisier
from pbcm_dask.comparison.intervals import Sampled
from pbcm_dask.criteria.posterior import posteriors
from pbcm_dask.numerics.tiles import quietly_on_one_core
from pbcm_dask.population.approximation import Approximation
from pbcm_dask.vocabulary.data import Data

STIMULI, NOISE = {"x": np.linspace(-3, 3, 7)}, pb.Binomial(30)
SLOPES = stats.lognorm(0.25, scale=1.2)
DELAYS = np.array([0.5, 1, 2, 4, 8, 12])


@pb.model(slope=(0.1, 5), bias=(-3, 3))
def biased(x, slope, bias):
    return expit(slope * (x - bias))


@pb.model(slope=(0.1, 5), bias=(-3, 3), lapse=(0, 0.2))
def lapsing(x, slope, bias, lapse):
    return lapse / 2 + (1 - lapse) * expit(slope * (x - bias))


@pb.model(rate=(0, 1), start=(0, 1))
def forgetting(x, rate, start):
    return start * np.exp(-rate * x)


@pb.model(fast=(0.3, 2), slow=(0, 0.3), part=(0, 1), start=(0.5, 1), floor=(0, 0.2))
def two_stores(x, fast, slow, part, start, floor):
    return floor + (start - floor) * (part * np.exp(-fast * x) + (1 - part) * np.exp(-slow * x))


@pb.model(fast=(0.3, 2), slow=(0, 1), part=(0, 1), start=(0.5, 1), floor=(0, 0.2))
def store_and_power(x, fast, slow, part, start, floor):
    return floor + (start - floor) * (part * np.exp(-fast * x) + (1 - part) * (1 + x) ** -slow)


@pb.model(scale=(0.1, 5), shape=(0.3, 2), decay=(0.1, 2), start=(0.5, 1), floor=(0, 0.2))
def burr(x, scale, shape, decay, start, floor):
    return floor + (start - floor) * (1 + (x / scale) ** shape) ** -decay


unbiased = biased.using("unbiased", bias=0)


def group(bias, people, seed):
    parameters = {"slope": SLOPES, "bias": bias}
    return pb.simulate(
        biased, STIMULI, NOISE, parameters=parameters, participants=people, seed=seed
    )


def compared(table, seed):
    """The cross-fit and the criteria have no part in a group's verdict, and so are cut short."""
    options = {"by": "participant", "replicates": 30, "criteria": [], "seed": seed}
    return pb.compare([unbiased, biased], table, x="x", y="y", noise=NOISE, **options)


def sampled(table, seed, width=3):
    """What `compare` hands to the hierarchical model. Each person's own verdict costs far more."""
    data, found = Data.of(table.y.to_numpy().reshape(-1, 7).T.copy()), {}
    for model in unbiased, biased.using(bias=(-width, width)):
        bound = bind(model, pb.Situation(STIMULI, NOISE, pb.Search()))
        drawn = posteriors(bound, data, pb.Search()(bound, data).values, seed)
        found[model.name] = Sampled(bound, data, drawn)
    return found


def named(table, seed, width=3):
    with quietly_on_one_core():
        found = inferred(models := sampled(table, seed, width), seed, 1000, describe=False)
        leader = found.most_common.argmax()
        clear = not found.doubts and found.most_common[leader] >= 0.9
        robust = clear and most_common_if_noisier(models, seed)[leader] >= 0.9
    return list(models)[leader] if robust else "cannot say"


def verdicts(groups=100):
    for bias in (0.3, 0):
        for width in (3, 9):
            seeds = range(1000 * width, 1000 * width + int(groups))
            found = Counter(named(group(bias, 60, seed), seed, width) for seed in seeds)
            print(f"bias {bias} in ±{width}: {dict(found)}", flush=True)


def shares(groups=100, *which):
    cases = {"overlapping": (0.7, 0.5), "apart": (1 / 3, 0.8)}
    for name in which or cases:
        (share, bias), found = cases[name], Counter()
        for seed in range(int(groups)):
            followers = np.random.default_rng([1, seed]).binomial(60, share)
            some = group(stats.norm(bias, 0.15), followers, 2 * seed)
            others = group(0, 60 - followers, 2 * seed + 1)
            table = pd.concat([some, others.assign(participant=others.participant + 60)])
            with quietly_on_one_core():
                _, low, high = inferred(sampled(table, seed), seed, 1000, describe=False).share
            found["above" if low[1] > share else "below" if high[1] < share else "held"] += 1
        print(f"a share of {share:.2f} with a bias of {bias}: {dict(found)}", flush=True)


def people(count=2000):
    """True values come from the ranges."""
    for model, x in (lapsing, STIMULI), (forgetting, {"x": DELAYS}), (two_stores, {"x": DELAYS}):
        table = pb.simulate(model, x, NOISE, participants=int(count), seed=1)
        y = table.y.to_numpy().reshape(int(count), -1)
        fits = pb.fit(model, x, y, NOISE, seed=1, intervals=True).isel(model=0)
        true = table.groupby("participant").first()[list(model.parameters)].to_numpy()
        held = (fits.estimate_low.values <= true) & (true <= fits.estimate_high.values)
        print(model.name, (100 * held.mean(axis=0)).round(1), flush=True)


def drug_study(rng, people=30):
    """A slope that differs between a person's two sessions."""
    slopes = np.exp(rng.normal(0, 0.25, people) + rng.normal(0, 0.1, (2, people))) * [[1.5], [1.3]]
    bias, lapse = rng.normal(0.2, 0.4, people), 0.2 * rng.beta(2, 6, people)
    chance = lapsing(STIMULI["x"][:, None, None], slopes, bias, lapse)
    x, level, person = np.meshgrid(STIMULI["x"], ["a", "b"], range(people), indexing="ij")
    true = [*np.exp((0.25**2 + 0.1**2) / 2) * np.array([1.5, 1.3]), 0.2, 0.05]
    return lapsing.using(slope=pb.By("level")), (x, level, person, chance), true


def patient_study(rng, people=40):
    """A rate of forgetting that differs between two groups of people."""
    x, person = np.meshgrid(DELAYS, range(people), indexing="ij")
    rates = rng.gamma(8, np.where(person[0] % 2, 0.15, 0.25) / 8)
    chance, level = forgetting(x, rates, rng.beta(16, 4, people)), np.where(person % 2, "b", "a")
    return forgetting.using(rate=pb.By("level")), (x, level, person, chance), [0.25, 0.15, 0.8]


def memory_study(rng, people=30):
    """Two stores, which the data of one person hardly separate."""
    model = two_stores.using(part=pb.By("level"), floor=0, start=1)
    parts = rng.beta(5, 5, people) * rng.uniform([[0.9], [0.7]], [[1.1], [0.9]], (2, people))
    fast, slow = 0.3 + 1.7 * rng.beta(6, 6, people), 0.3 * rng.beta(3, 9, people)
    x, level, person = np.meshgrid(DELAYS, ["a", "b"], range(people), indexing="ij")
    chance = two_stores(x, fast, slow, parts, 1, 0)
    return model, (x, level, person, chance), [1.15, 0.075, 0.5, 0.4]


def means(groups=100):
    """No true population is of the family that the hierarchical model assumes."""
    for study in drug_study, patient_study, memory_study:
        held, doubted = [], 0
        for seed in range(int(groups)):
            model, (x, level, person, chance), true = study(rng := np.random.default_rng([2, seed]))
            columns = {"x": x, "level": level, "person": person, "y": rng.binomial(30, chance) / 30}
            table = {name: column.ravel() for name, column in columns.items()}
            fits = pb.fit(
                model, "x", "y", NOISE, seed=seed, data=table, by="person", intervals=True
            )
            true = dict(zip(fits.parameter.values.tolist(), true, strict=True))
            a, b = (name for name in true if "[" in name)
            found = [pb.contrast(fits, model.name, name, true[name]) for name in true]
            apart = pb.contrast(fits, model.name, a, b)
            held.append(
                [*(e.low < 0 < e.high for e in found), apart.low < true[a] - true[b] < apart.high]
            )
            doubted += bool(fits.group_doubts.item())
        *own, difference = np.round(100 * np.mean(held, axis=0)).tolist()
        print(
            f"{study.__name__}: means {own}%, contrast {difference}%, {doubted} doubted", flush=True
        )


def planning(groups=200):
    start, population = time.process_time(), {"biased": {"slope": SLOPES, "bias": 0.25}}
    plan = pb.participants_needed([unbiased, biased], STIMULI, NOISE, population=population, seed=1)
    print(pb.summary(plan), f"\n{time.process_time() - start:.0f} CPU seconds", flush=True)
    tables = (group(0.25, int(plan.participants), seed) for seed in range(int(groups)))
    print(Counter(named(table, i) for i, table in enumerate(tables)))


def cost(*sizes):
    models, noise = [two_stores, store_and_power, burr], pb.Binomial(50)
    x = {"x": np.geomspace(0.3, 30, 12)}
    ranges = {"fast": (0.8, 1.5), "slow": (0.03, 0.1), "part": (0.3, 0.7), "start": (0.85, 1)}
    compared(group(0.3, 9, 0), 0)  # compile, or load what was compiled
    for size in map(int, sizes or (30, 300)):
        table = pb.simulate(two_stores, x, noise, parameters=ranges, participants=size, seed=1)
        start = time.process_time()
        found = pb.compare(models, table, x="x", y="y", noise=noise, by="participant", seed=1)
        print(f"{size} people: {time.process_time() - start:.1f} CPU seconds", flush=True)
        print(found.group_winner.item(), found.group_reason.item())


def peer(python):
    """Lapsing psychometric curves of 30 people, under the same priors in NumPyro."""
    rng = np.random.default_rng(4)
    true = [rng.lognormal(0.4, 0.25, 30), rng.normal(0.2, 0.4, 30), 0.2 * rng.beta(2, 6, 30)]
    counts = rng.binomial(30, lapsing(STIMULI["x"][:, None], *true))
    table = {
        "x": STIMULI["x"].repeat(30),
        "y": counts.ravel() / 30,
        "person": np.tile(range(30), 7),
    }
    for _ in range(2):  # the first call compiles
        start = time.process_time()
        fits = pb.fit(lapsing, "x", "y", NOISE, seed=1, data=table, by="person", intervals=True)
        seconds = time.process_time() - start

    # The prior of a population's sd is scaled by how well one person is measured.
    bound, data = bind(lapsing, pb.Situation(STIMULI, NOISE)), Data.of(counts / 30)
    drawn = posteriors(bound, data, fits.estimate.values[:, 0].T, 1)
    errors = Approximation(
        candidate(Sampled(bound, data, drawn)), np.arange(30), np.zeros(30)
    ).errors
    problem = {"counts": counts.tolist(), "stimuli": STIMULI["x"][:, None].tolist(), "trials": 30}
    problem |= {"ranges": lapsing.space.limits.T.tolist(), "errors": errors.tolist()}
    script = Path(__file__).with_name("population_numpyro.py")
    # -P keeps the benchmarks beside the script from hiding modules of the same name.
    reply = subprocess.check_output([python, "-P", script], input=json.dumps(problem), text=True)
    theirs = json.loads(reply)
    ours = np.vstack([fits[f"population_mean{end}"] for end in ("", "_low", "_high")])
    print("mean, low and high of slope, bias and lapse", ours, np.array(theirs["mean"]), sep="\n")
    apart = np.abs(ours - theirs["mean"]) / (ours[2] - ours[1])
    print(f"at most {apart.max():.3f} of an interval apart")
    print(f"{seconds:.2f} CPU seconds, against {theirs['seconds']:.1f}")


if __name__ == "__main__":
    parts = verdicts, shares, people, means, planning, cost, peer
    {part.__name__: part for part in parts}[sys.argv[1]](*sys.argv[2:])
