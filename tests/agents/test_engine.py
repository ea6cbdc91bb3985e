"""Agents through fit, crossfit, compare, stores and the command line."""

import json
import pickle

import cloudpickle
import numpy as np
import pytest
from scipy import optimize, special, stats

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.cli import main

LEARNER, BANDIT = pb.models.rescorla_wagner, pb.models.bandit
RIVALS = [LEARNER, pb.models.biased_random]


@pytest.fixture(scope="module")
def table():
    return pb.simulate(
        LEARNER, 80, task=BANDIT, parameters={"beta": 5, "rate": 0.4}, participants=2, seed=1
    )


def plain_loss(values, rows):
    value, loss = np.full(2, 0.5), 0
    for choice, reward in zip(rows.choice, rows.reward, strict=True):
        loss -= special.log_softmax(values[1] * value)[choice]
        value[choice] += values[0] * (reward - value[choice])
    return loss


def test_fits_are_scipys_on_sessions_of_unequal_length(table):
    table = table.iloc[:-9]
    fits = pb.fit(LEARNER, data=table, task=BANDIT, by="participant", criteria=["bic"]).squeeze()
    for who, rows in table.groupby("participant"):
        best = optimize.minimize(plain_loss, [0.4, 5], (rows,), bounds=[(0, 1), (0, 20)])
        own = fits.sel(participant=who)
        assert own.score.item() == pytest.approx(2 * best.fun + 2 * np.log(len(rows)))
        np.testing.assert_allclose(own.estimate, best.x, rtol=1e-3)


def test_the_evidence_of_a_biased_guesser_is_a_beta_function(table):
    one = table[table.participant == 1]
    fits = pb.fit(RIVALS[1], data=one, task=BANDIT, criteria=["evidence"])
    ones = one.choice.sum()
    assert fits.score.item() == pytest.approx(special.betaln(ones + 1, 81 - ones), abs=0.05)


def test_residuals_are_standard_for_every_option():
    bound = bind(LEARNER.using(options=4), pb.Situation(50, task=pb.models.drifting_bandit))
    values = np.tile([[0.3], [2]], 400)
    data = bound.simulate(values, np.zeros(400, int), np.random.default_rng(0))
    found = bound.residuals(values, data)
    np.testing.assert_allclose(found.mean(axis=(1, 2)), np.zeros(5), atol=0.025)
    np.testing.assert_allclose(found.var(axis=(1, 2)), 1, atol=0.05)


def test_a_store_knows_its_task_by_settings_and_by_what_it_does(tmp_path):
    chances = [0.2, 0.8]

    @pb.task(responses={"choice": 2}, outcomes=["reward"])
    def listed(choice, reward, rng, size=1):
        for t in range(len(choice)):
            yield
            reward[t] = size * (rng.random() < chances[choice[t]])

    def study(situation):
        return pb.crossfit(RIVALS[1:], situation, 2, seed=1, store=tmp_path / "store")

    study(first := pb.Situation(30, task=listed))
    with pytest.raises(pb.PbcmError, match=r"task listed\(size=1\).*not listed\(size=2\)"):
        study(pb.Situation(30, task=listed.using(size=2)))
    chances[0] = 0.6
    with pytest.raises(pb.PbcmError, match="task listed"):
        study(pb.Situation(30, task=listed))
    assert pickle.loads(cloudpickle.dumps(first)).task.record(first.design) == first.script[0]


def test_a_binding_that_has_compiled_can_be_sent_to_a_worker():
    bound, given = bind(LEARNER, pb.Situation(20, task=BANDIT)), np.c_[[0.3, 2]]
    data = bound.simulate(given, np.zeros(1, int), np.random.default_rng(0))
    total = bound.total(given, data)
    assert pickle.loads(cloudpickle.dumps(bound)).total(given, data) == total


def test_a_grid_varies_a_tasks_settings():
    grid = pb.Grid(lambda p: pb.Situation(40, task=BANDIT.using(first=p, second=p)), p=[0.1, 0.9])
    paid = pb.crossfit(RIVALS, grid, 50, seed=1).recorded.sel(record="reward")
    np.testing.assert_allclose(
        paid.mean(["generator", "replicate", "point"]), [0.1, 0.9], atol=0.02
    )


def test_the_summary_names_the_line_that_stopped_compiling(table):
    @pb.agent(z=(-3, 3))
    def probit(choice, z):
        for _ in range(len(choice)):
            yield stats.norm.cdf(z)

    fits = pb.fit(probit, data=table[:3], task=BANDIT)
    line = probit.function.__code__.co_firstlineno + 3
    assert f"What slowed probit: line {line}:" in " ".join(pb.summary(fits).split())


def test_the_command_line_compares_agents(table, tmp_path, capsys):
    table.assign(run=table.index // 40).rename(columns={"choice": "key"}).to_csv(
        file := tmp_path / "synthetic.csv"
    )
    options = "--models rescorla_wagner biased_random --task bandit --block run --x choice=key"
    more = "--by participant --replicates 30 --criteria bic --seed 1 --json"
    main(["compare", str(file), *options.split(), *more.split()])
    found = json.loads(capsys.readouterr().out)
    fits = pb.fit(
        LEARNER,
        data=table.assign(run=table.index // 40),
        task=BANDIT,
        block="run",
        by="participant",
    )
    assert found["winner"]["1"] == "rescorla_wagner"
    assert found["loss"]["1"]["rescorla_wagner"] == pytest.approx(fits.loss[0].item())


@pytest.mark.parametrize(
    ("models", "given", "message"),
    [
        (RIVALS, {}, "need a task"),
        (RIVALS, {"task": BANDIT, "y": "choice"}, "leave out y"),
        (RIVALS, {"task": "bandit"}, "decorated with @task"),
        (RIVALS, {"task": BANDIT, "informed": True}, "leave out informed"),
        ([LEARNER, pb.models.M1], {"task": BANDIT}, "Only agents"),
        (
            [LEARNER.using(rate=pb.By("reward")), RIVALS[1]],
            {"task": BANDIT},
            "No parameter can vary",
        ),
    ],
)
def test_what_cannot_go_with_agents_is_refused(table, models, given, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.compare(models, table, **given)
