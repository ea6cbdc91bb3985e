"""How often the hierarchical model of a group is right, and what it costs.

Run `python -m tests.benchmarks.population PART [GROUPS]`, where PART is verdicts, shares,
coverage, cost or peer. The peer needs the path of a Python that has NumPyro in place of GROUPS.
"""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit, log_expit, xlogy

from pbcm_dask.population.approximation import Approximation
from pbcm_dask.population.inference import infer
from pbcm_dask.population.results import contrast
from tests.population.synthetic import STIMULI, TRIALS, binomial, candidate, psychometric

LAPSE_RANGES = [(0.1, 5), (-3, 3), (0, 0.2)]


def verdicts(groups=100):
    """Groups of 60 at 7 levels of 30 trials. Both widths see the same data."""
    for bias in (0.3, 0):
        for width in (3, 9):
            found = [
                infer(
                    psychometric(np.full(60, bias), np.random.default_rng(seed), width), seed, 400
                )
                for seed in range(int(groups))
            ]
            named = sum((each.most_common >= 0.9) & (not each.doubts) for each in found)
            print(
                f"bias {bias} in ±{width}: {named[1]} name it, {named[0]} name the unbiased model, "
                f"{sum(bool(each.doubts) for each in found)} doubted, of {groups}"
            )


def shares(groups=100):
    for share, bias in ((0.7, 0.5), (1 / 3, 0.8)):
        held = doubted = 0
        for seed in range(int(groups)):
            rng = np.random.default_rng([1, seed])
            biases = (rng.random(60) < share) * rng.normal(bias, 0.15, 60)
            group = infer(psychometric(biases, rng), seed)
            held += group.share.low[1] <= share <= group.share.high[1]
            doubted += bool(group.doubts)
        print(f"share {share:.2f} with bias {bias}: held by {held} of {groups}, {doubted} doubted")


def lapsing(values):
    slope, bias, lapse = values
    return lapse / 2 + (1 - lapse) * expit(slope * (STIMULI - bias))


def lapse_model(counts, rng, **options):
    def log_likelihood(values, person):
        p, yes = lapsing(values), counts[:, person]
        return (xlogy(yes, p) + xlogy(TRIALS - yes, 1 - p)).sum(axis=0)

    return candidate(log_likelihood, LAPSE_RANGES, counts.shape[1], rng, **options)


def drug_study(rng, people=30):
    """Lapsing psychometric curves whose slope differs between a person's two sessions."""
    slopes = np.exp(rng.normal(0, 0.25, people) + rng.normal(0, 0.1, (2, people))) * [[1.5], [1.3]]
    true = np.vstack([slopes, rng.normal(0.2, 0.4, people), 0.2 * rng.beta(2, 6, people)])
    counts = [rng.binomial(TRIALS, lapsing(true[[level, 2, 3]])) for level in (0, 1)]

    def log_likelihood(values, person):
        chances = [lapsing(values[[level, 2, 3]]) for level in (0, 1)]
        return sum(
            (xlogy(yes[:, person], p) + xlogy(TRIALS - yes[:, person], 1 - p)).sum(axis=0)
            for yes, p in zip(counts, chances, strict=True)
        )

    model = candidate(log_likelihood, [(0.1, 5), *LAPSE_RANGES], people, rng, levels=[(0, 1)])
    return model, [*np.exp((0.25**2 + 0.1**2) / 2) * np.array([1.5, 1.3]), 0.2, 0.05]


def patient_study(rng, people=40):
    """Exponential forgetting, whose rate differs between patients and controls."""
    delays, patient = np.array([0.5, 1, 2, 4, 8, 12])[:, None], np.arange(people) % 2 == 0
    rates = rng.gamma(8, np.where(patient, 0.25, 0.15) / 8)
    counts = rng.binomial(30, rng.beta(16, 4, people) * np.exp(-rates * delays))

    def log_likelihood(values, person):
        p = values[2] * np.exp(-np.where(patient[person], values[0], values[1]) * delays)
        return (xlogy(counts[:, person], p) + xlogy(30 - counts[:, person], 1 - p)).sum(axis=0)

    applies = np.column_stack([patient, ~patient, np.ones(people, bool)])
    model = candidate(log_likelihood, [(0, 1)] * 3, people, rng, levels=[(0, 1)], applies=applies)
    return model, [0.25, 0.15, 0.8]


def learning_study(rng, people=30, trials=80):
    """A delta rule on a reversing bandit, with a rate for each of two sessions."""
    rates = rng.beta(3, 6, people) * rng.uniform([[0.9], [0.7]], [[1.1], [0.9]], (2, people))
    beta, value = rng.gamma(9, 0.5, people), np.zeros((2, 2, people))
    signs, rewards = np.empty((2, trials, 2, people))
    for t in range(trials):
        right = rng.random((2, people)) < expit(beta * (value[1] - value[0]))
        signs[t] = 2 * right - 1
        rewards[t] = rng.random((2, people)) < np.where(right == t // 20 % 2, 0.8, 0.2)
        value += np.array([~right, right]) * rates * (rewards[t] - value)

    def log_likelihood(values, person):
        value, total = np.zeros((2, 2, len(person))), 0
        for sign, reward in zip(signs[..., person], rewards[..., person], strict=True):
            total += log_expit(sign * values[2] * (value[1] - value[0]))
            value += np.array([sign < 0, sign > 0]) * values[:2] * (reward - value)
        return total.sum(axis=0)

    model = candidate(log_likelihood, [(0, 1), (0, 1), (0, 15)], people, rng, 192, levels=[(0, 1)])
    return model, [1 / 3, 0.8 / 3, 4.5]


def coverage(groups=100, *studies):
    """No true population is of the family that the model assumes."""
    for study in [globals()[name] for name in studies] or (
        drug_study,
        patient_study,
        learning_study,
    ):
        held, doubted = [], 0
        for seed in range(int(groups)):
            model, true = study(np.random.default_rng([2, seed]))
            group = infer({"model": model}, seed, 500)
            population = group.populations["model"]
            (_, low, high), apart = population.mean, contrast(*population.mean_draws.T[:2])
            held.append([*(low < true) & (true < high), apart.low < true[0] - true[1] < apart.high])
            doubted += bool(group.doubts)
        *means, difference = np.round(100 * np.mean(held, axis=0)).tolist()
        print(f"{study.__name__}: means {means}%, contrast {difference}%, {doubted} doubted")


def regressions(people, k, rng):
    """Three logistic regressions that differ in one predictor. The first is true."""
    predictors = rng.standard_normal((20, k + 2))
    counts = rng.binomial(8, expit(predictors[:, :k] @ rng.normal(0.4, 0.25, (k, people))))

    def model(last):
        x = predictors[:, [*range(k - 1), last]]
        return candidate(
            lambda values, i: binomial(x @ values, counts[:, i], 8),
            [(-3, 3)] * k,
            people,
            rng,
            1024,
        )

    return {str(last): model(last) for last in range(k - 1, k + 2)}


def timed(models):
    """The group with all its summaries, CPU seconds, and how often a likelihood was evaluated."""
    columns = []

    def counted(model):
        def log_likelihood(unit, person):
            columns.append(len(person))
            return model.log_likelihood(unit, person)

        return replace(model, log_likelihood=log_likelihood)

    start = time.process_time()
    group = infer({name: counted(model) for name, model in models.items()}, 1)
    verdict = time.process_time() - start
    for population in group.populations.values():
        assert population.pooled_estimate.shape[1] == len(population.sd)
    return group, verdict, time.process_time() - start, sum(columns)


def cost():
    rng = np.random.default_rng(3)
    timed(psychometric(np.zeros(5), rng))  # compile
    for label, models in {
        "60 people, models of 1 and 2": psychometric(np.full(60, 0.3), rng),
        "60 people, 2 models of 3": dict(list(regressions(60, 3, rng).items())[:2]),
        "30 people, 3 models of 5": regressions(30, 5, rng),
        "300 people, 3 models of 5": regressions(300, 5, rng),
        "30 people, 3 models of 12": regressions(30, 12, rng),
    }.items():
        group, verdict, whole, columns = timed(models)
        print(
            f"{label}: {verdict:.2f} s, {whole:.2f} s with summaries, {columns} likelihoods, "
            f"{group.effective_draws:.0f} effective draws",
            *group.doubts,
        )


def peer(python):
    """Lapsing psychometric curves of 30 people, under the same priors in NumPyro."""
    rng = np.random.default_rng(4)
    true = [rng.lognormal(0.4, 0.25, 30), rng.normal(0.2, 0.4, 30), 0.2 * rng.beta(2, 6, 30)]
    counts = rng.binomial(TRIALS, lapsing(true))
    timed({"model": lapse_model(counts[:, :3], rng)})  # compile
    start = time.process_time()
    model = lapse_model(counts, rng, draws=512)
    drawing = time.process_time() - start
    group, _, seconds, _ = timed({"model": model})
    problem = {
        "counts": counts.tolist(),
        "stimuli": STIMULI.tolist(),
        "trials": TRIALS,
        "ranges": LAPSE_RANGES,
        "errors": Approximation(model, np.arange(30), np.zeros(30)).errors.tolist(),
    }
    script = Path(__file__).with_name("population_numpyro.py")
    # -P keeps the benchmarks beside the script from hiding modules of the same name.
    reply = subprocess.check_output([python, "-P", script], input=json.dumps(problem), text=True)
    theirs, ours = json.loads(reply), np.array(group.populations["model"].mean)
    print("mean, low and high of slope, bias and lapse", ours, np.array(theirs["mean"]), sep="\n")
    print("sd", group.populations["model"].sd, theirs["sd"])
    apart = np.abs(ours - theirs["mean"]) / (ours[2] - ours[1])
    print(f"at most {apart.max():.3f} of an interval apart")
    print(
        f"{seconds:.2f} s and {drawing:.2f} s for people's draws, against {theirs['seconds']:.1f} s"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (verdicts, shares, coverage, cost, peer)}
    parts[sys.argv[1]](*sys.argv[2:])
