"""Every path of replay gives the numbers of the agent's own Python."""

import math
import pickle

import cloudpickle
import numpy as np
import pytest
from scipy import special, stats

from pbcm_dask import By, models
from pbcm_dask.agents.agent import agent, softmax
from pbcm_dask.agents.task import task
from pbcm_dask.agents.tracing import trace
from pbcm_dask.distributions import Wiener
from pbcm_dask.vocabulary.design import BLOCK
from pbcm_dask.vocabulary.errors import ModelError
from tests.agents.playing import recorded, simulated

LEARNER = agent(rate=(0, 1), beta=(0, 10))
PAIRS = np.array([[0, 1], [2, 3], [1, 2]])


def synthetic(trials=30, sets=3):
    rng, shape = np.random.default_rng(1), (trials, sets)
    columns = {"choice": rng.integers(2, size=shape), "reward": rng.integers(2, size=shape) * 1.0}
    return columns | {"cue": rng.integers(3, size=shape)}


def delta_rule(choices, rewards, rates, betas):
    value, chances = [0.5, 0.5], []
    for c, r, rate, beta in np.broadcast(choices, rewards, rates, betas):
        chances.append(1 / (1 + math.exp(beta * (value[1 - int(c)] - value[int(c)]))))
        value[int(c)] += rate * (r - value[int(c)])
    return chances


def logistic(x, slope=1.0):
    if x > 0:
        return 1 / (1 + math.exp(-slope * x))
    weight = math.exp(slope * x)
    return weight / (1 + weight)


def nudge(values, option, step):
    values[option] += step


@LEARNER
def with_helpers(choice, reward, rate, beta):
    value = [0, 0]
    for t in range(choice.size):
        yield logistic(value[1] - value[0], slope=beta)
        nudge(value, choice[t], rate * (reward[t] - value[choice[t]]))


@LEARNER
def with_own_softmax(choice, reward, cue, rate, beta):
    table = np.full((cue.max() + 1, 2), 0.5)
    for t, seen in enumerate(cue):
        value = table[seen]
        weights = np.exp(beta * (value - np.max(value)))
        yield weights / weights.sum()
        chosen = np.arange(2) == choice[t]
        value += rate * np.where(chosen, reward[t] - value, 0)
        value[~chosen] -= 0.1 * (value[~chosen] - special.logsumexp(value))


@LEARNER
def with_history(choice, reward, rate, beta):
    value, errors = np.zeros((len(choice) + 1, 2)), np.zeros(len(choice))
    for t in range(len(choice)):
        yield special.expit(beta * (value[t, 1] - value[t][0]) + errors[t - 1])
        errors[t] = reward[t] - value[t, choice[t]]
        value[t + 1] = value[t]
        value[t + 1, choice[t]] += rate * errors[t]


@LEARNER
def with_conditions(choice, reward, rate, beta):
    left = right = 0
    for t in range(len(choice)):
        if left > right:
            yield 0.1
        elif left < right and t % 3:
            yield 1 - 1 / (2 + beta)
        else:
            yield 0.5
        if t > 0 and choice[t - 1] != choice[t]:
            left, right = right, left
            continue
        if choice[t]:
            right += rate * (reward[t] - right) ** 3
        else:
            left = min(left + rate * abs(reward[t] - 0.3) ** rate, 1 + rate)


@LEARNER
def with_matrices(choice, reward, cue, rate, beta):
    belief, value = np.array([0.5, 0.5]), np.zeros(4)
    switch = np.array([[1 - rate, rate], [0.2, 0.8]])
    for t in range(len(choice)):
        yield special.softmax(beta * belief + value[PAIRS[cue[t]]])
        likely = np.array([0.8 if (s == choice[t]) == reward[t] else 0.2 for s in range(2)])
        belief = (belief * likely) @ switch
        belief /= np.dot(belief, np.ones(2))
        for option in range(4):
            if option == PAIRS[cue[t], choice[t]]:
                value[option] = np.clip(value[option] + np.sqrt(rate), 0, 2) - value.mean()


@LEARNER
def with_shared_array(choice, reward, rate, beta):
    value = np.zeros(2)
    for t in range(len(choice)):
        old = value
        yield softmax(beta * value)
        value = value * 0.9
        value[choice[t]] += rate * (reward[t] - old[choice[t]])


@LEARNER
def with_scipy(choice, rate, beta):
    for _ in range(len(choice)):
        yield stats.norm.cdf(rate * beta)


@pytest.mark.parametrize(
    ("learner", "path"),
    [
        *((each, "lanes") for each in (with_helpers, with_own_softmax, with_history)),
        *((each, "lanes") for each in (with_conditions, with_matrices)),
        (with_shared_array, "numba"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_compiled_code_gives_pythons_numbers(learner, path):
    rng = np.random.default_rng(2)
    columns = synthetic() | {BLOCK: (rng.random((30, 3)) < 0.1).cumsum(axis=0)}
    values = learner.space.at(rng.random((2, 33)))
    (fast, data), (slow, _) = (
        recorded(learner, models.bandit, columns, each, [30, 29, 28])
        for each in ("lanes", "python")
    )
    expected = slow.chances(values, data)
    assert fast.path.name == path, fast.path.obstacle
    np.testing.assert_allclose(fast.chances(values, data), expected, rtol=1e-10)
    loss = fast.loss(values, data).ravel()
    np.testing.assert_allclose(loss, -np.log(expected).sum(axis=(0, 1)), rtol=1e-11)


def test_the_line_that_stopped_compilation_is_recorded():
    replay, data = recorded(with_scipy, models.bandit, synthetic())
    assert replay.path.name == "python"
    assert replay.path.obstacle.startswith(
        f"line {with_scipy.function.__code__.co_firstlineno + 3}:"
    )
    chance = replay.chances(np.tile([[0.5], [2]], 3), data)
    assert np.allclose(abs(chance - 0.5), stats.norm.cdf(1) - 0.5)


def test_a_translation_that_gives_other_numbers_is_not_used():
    @LEARNER
    def truncating(choice, reward, rate, beta):
        value = np.array([0, 0])  # NumPy keeps these whole
        for t in range(len(choice)):
            yield softmax(beta * value)
            value[choice[t]] = 3 * rate * reward[t]

    assert "other numbers" in recorded(truncating, models.bandit, synthetic())[0].path.obstacle


def test_an_agent_without_source_is_compiled_and_one_that_travels_keeps_its_source(tmp_path):
    text = "def stay(choice, p):\n    for t in range(len(choice)):\n        yield p\n"
    (file := tmp_path / "cell.py").write_text(text.replace("yield p", "yield 1 - p"))
    exec(text, lost := {})
    exec(compile(file.read_text(), file, "exec"), kept := {})
    without, travelled = (agent(p=(0, 1))(scope["stay"]) for scope in (lost, kept))
    file.unlink()
    travelled, sessions = pickle.loads(cloudpickle.dumps(travelled)), synthetic()
    (slow, data), (fast, _) = (
        recorded(each, models.bandit, sessions) for each in (without, travelled)
    )
    assert (slow.path.name, fast.path.name) == ("numba", "lanes")
    expected = -stats.bernoulli.logpmf(sessions["choice"], 0.3).sum(axis=0)
    assert np.allclose([slow.loss([[0.3] * 3], data), fast.loss([[0.7] * 3], data)], expected)


def test_exponentials_are_exact_to_rounding_over_the_whole_range():
    @agent(x=(-5, 0))
    def falling(choice, x):
        for _ in range(len(choice)):
            yield np.exp(x) if x < 0 else 1 / np.exp(x)

    x = np.append(np.linspace(-690, 690, 20001), [-800, 800, -np.inf, np.inf, np.nan])
    replay, data = recorded(
        falling, models.bandit, dict.fromkeys(models.bandit.written, np.ones((1, 1)))
    )
    expected = np.maximum(np.exp(-abs(x)), 1e-300)
    assert replay.path.name == "lanes"
    np.testing.assert_allclose(replay.chances(x[None], data)[0, 0], expected, rtol=1e-15)
    np.testing.assert_allclose(replay.loss(x[None], data)[:, 0], -np.log(expected), atol=1e-12)


def test_an_agent_needs_no_parameters():
    @agent()
    def guessing(choice):
        for _ in range(len(choice)):
            yield 0.5

    replay, data = recorded(guessing, models.bandit, synthetic(), lengths=[30, 29, 28])
    (loss,) = replay.loss(np.empty((0, 3)), data)
    np.testing.assert_allclose(loss, np.log(2) * np.array([30, 29, 28]))


def test_a_loss_does_not_depend_on_its_batch():
    replay, data = recorded(models.rescorla_wagner, models.bandit, synthetic())
    rng = np.random.default_rng(0)
    values, sets = rng.random((2, 40)), rng.integers(3, size=40)
    data = data._replace(design=np.zeros(3, int))  # so that only their contents tell them apart
    singly = [replay.loss(values[:, [i]], data.take(sets[[i]])).item() for i in range(40)]
    assert replay.loss(values, data.take(sets))[0].tolist() == singly
    assert replay.loss(values, data, shared=True)[range(40), sets].tolist() == singly


@pytest.mark.parametrize("path", ["lanes", "numba", "python"])
def test_blocks_restart_the_agent_and_weights_and_lapses_change_only_the_sum(path):
    columns = synthetic(sets=1) | {BLOCK: np.arange(30)[:, None] // 20}
    replay, data = recorded(models.rescorla_wagner, models.bandit, columns, path)
    choice, reward, weight = columns["choice"][:, 0], columns["reward"][:, 0], np.arange(30) % 3
    expected = np.hstack([delta_rule(choice[b], reward[b], 0.3, 4) for b in np.s_[:20, 20:]])
    assert replay.path.name == path
    np.testing.assert_allclose(replay.chances(np.c_[[0.3, 4]], data).ravel(), expected)
    second = replay.chances(np.c_[[0.3, 4]], data, option=1).ravel()
    np.testing.assert_allclose(second, np.where(choice, expected, 1 - expected))
    loss = replay.loss(np.c_[[0.3, 4]], data.weighted(weight[:, None]), lapse=0.1)
    assert loss.item() == pytest.approx(-weight @ np.log(0.9 * expected + 0.05))


@pytest.mark.parametrize("path", ["lanes", "numba", "python"])
def test_a_parameter_takes_the_value_of_each_trials_level(path):
    columns = synthetic() | {"group": np.tile([1, 0, 1], (30, 1))}
    learner = models.rescorla_wagner.using(rate=By("cue"), beta=By("group"))
    values, first = np.array([0.1, 0.5, 0.9, 7, 3]), {k: v[:, 0] for k, v in columns.items()}
    replay, data = recorded(learner, models.bandit, columns, path)
    expected = delta_rule(first["choice"], first["reward"], values[first["cue"]], 3)
    assert replay.path.name == path
    np.testing.assert_allclose(replay.chances(values[:, None], data.take([0])).ravel(), expected)


def test_a_parameter_that_is_read_before_the_loop_cannot_change_within_a_block():
    columns = dict(zip(["deck", "payoff", "cue"], synthetic().values(), strict=True))
    with pytest.raises(ModelError, match=r"consistency change within a block, as line \d+"):
        recorded(models.prospect_valence.using(consistency=By("cue")), models.iowa, columns)


def test_traces_hold_each_trials_probabilities_and_prediction_error():
    columns = {"choice": np.c_[[1, 1, 0]], "reward": np.c_[[1.0, 0, 1]]}
    replay, data = recorded(models.rescorla_wagner, models.bandit, columns)
    found = trace(replay, np.array([0.5, 2]), data)
    np.testing.assert_allclose(found["error"], [0.5, -0.75, 0.5])
    np.testing.assert_allclose(found["value"][[0, 2]], [[0.5, 0.75], [0.75, 0.375]])
    np.testing.assert_allclose(found["p(choice)"][:, 1], special.expit([0, 0.5, -0.25]))


@task(responses={"choice": 2, "rt": float})
def speeded(choice):
    for _ in range(len(choice)):
        yield
        yield


@pytest.mark.parametrize("path", ["lanes", "numba"])
def test_a_diffusion_compiles_and_keeps_its_density(path):
    @agent(gain=(0, 2))
    def warming(choice, gain):
        for t in range(len(choice)):
            yield Wiener(gain * t / 50, 1.5, 0.3, drift_sd=0.2)

    columns = simulated(warming, speeded, [[1.0]], 50)
    np.testing.assert_allclose(
        columns["rt"], simulated(warming, speeded, [[1.0]], 50, "python")["rt"]
    )
    replay, data = recorded(warming, speeded, columns, path)
    exact = Wiener(0.7 * np.arange(50)[:, None] / 50, 1.5, 0.3, drift_sd=0.2)
    assert replay.path.name == path, replay.path.obstacle
    assert replay.loss([[0.7]], data).item() == pytest.approx(
        -exact.logpdf(*columns.values()).sum()
    )


def test_one_distribution_answers_a_choice_and_its_time():
    class Race:
        def __init__(self, p):
            self.p = p

        def logpdf(self, choice, rt):
            return np.log(self.p if choice else 1 - self.p) - rt

        def rvs(self, random_state):
            return int(random_state.random() < self.p), random_state.exponential()

    @agent(p=(0, 1))
    def racer(choice, p):
        for _ in range(len(choice)):
            yield Race(p)

    columns = simulated(racer, speeded, [[0.9]], 200, "python")
    choice, rt = columns.values()
    assert choice.mean() > 0.8
    assert stats.kstest(rt[:, 0], "expon").pvalue > 0.01
    replay, data = recorded(racer, speeded, columns)
    expected = rt.sum() - stats.bernoulli.logpmf(choice, 0.6).sum()
    assert replay.loss([[0.6]], data).item() == pytest.approx(expected)
