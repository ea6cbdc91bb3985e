"""Models that return a distribution, bound to designs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.distributions import LBA, Categorical, ExGaussian, Mixture, VonMises, Wiener
from pbcm_dask.vocabulary.design import Design

X = np.linspace(0, 1, 40)


def of(function, **ranges):
    return pb.model(**(ranges or {"a": (0, 2), "b": (0.5, 2)}))(function)


def group(*designs):
    first, *others = map(pb.Situation, designs)
    return pb.Situation(first.x, others=tuple(others))


class Laplace:
    def __init__(self, centre, scale):
        self.centre, self.scale = centre, scale

    def logpdf(self, y):
        return -abs(y - self.centre) / self.scale - np.log(2 * self.scale)

    def rvs(self, size=None, random_state=None):
        return random_state.laplace(self.centre, self.scale, size)


@pytest.mark.parametrize(
    ("function", "path"),
    [
        (lambda x, a, b: stats.norm(a * x, b), "batched"),
        (lambda x, a, b: stats.Normal(mu=a * x, sigma=b), "batched"),
        (lambda x, a, b: Laplace(a * x, b), "batched"),
        (lambda x, a, b: Laplace(a * (x - x.mean()), b), "batched"),
        (lambda x, a, b: Laplace(a * (x - x.mean(axis=0)), b), "batched"),
        (lambda x, a, b: Laplace(a * np.cumsum(x), b), "batched"),
        (lambda x, a, b: Laplace(a * x, b if b > 1 else 1), "looped"),
        (lambda x, a, b: Laplace(a * x, b / max(1, np.max(b) / 1.999)), "looped"),
    ],
)
def test_each_person_gets_the_plain_calls_likelihood_in_their_own_order_of_trials(function, path):
    rng = np.random.default_rng(0)
    designs = [Design({"x": rng.random(n)}, rng.random(n) > 0.2) for n in (30, 22, 26)]
    bound, design = bind(of(function), group(*designs)), np.array([2, 0, 1, 1, 0])
    values = bound.space.draw(5, rng)
    data = bound.simulate(values, design, rng)
    expected = []
    for (a, b), y, number in zip(values.T, data.y.T, design, strict=True):
        own = designs[number]
        rows = np.zeros(own.rows)
        rows[own.observed] = y[: own.points]
        expected.append(-function(own.columns["x"], a, b).logpdf(rows)[own.observed].sum())
    assert_allclose(bound.total(values, data), expected)
    assert bound.path == path


def test_a_function_that_mixes_a_batch_only_at_rare_values_gives_the_plain_result():
    model = of(lambda x, a, b: Laplace(a * x, b / max(1, np.asarray(b).max() / 1.9999)))
    bound = bind(model, pb.Situation(X))
    values = np.array([[1, 1, 1, 1], [2, 1, 1, 1.0]])
    data = bound.simulate(values, np.zeros(4, int), np.random.default_rng(0))
    assert_allclose(bound.total(values, data)[1], -Laplace(X, 1).logpdf(data.y[:, 1]).sum())


@pytest.mark.parametrize("centred", [False, True])
def test_levels_reach_the_trials_that_have_them(centred):
    def function(x, a, b):
        return Laplace(a + x - (x.mean() if centred else 0), b)

    rng = np.random.default_rng(1)
    designs = [{"x": rng.random(n), "kind": rng.choice(["p", "q"], n)} for n in (9, 12)]
    bound = bind(of(function).using(a=pb.By("kind")), group(*designs))
    values = np.array([[0.2, 0.3], [1.5, 1.9], [1, 0.7]])
    data = bound.simulate(values, np.arange(2), rng)
    for number, own in enumerate(designs):
        p, q, b = values[:, number]
        logs = function(own["x"], np.where(own["kind"] == "p", p, q), b).logpdf
        expected = -logs(data.y[: len(own["x"]), number]).sum()
        assert bound.total(values, data)[number] == pytest.approx(expected)


def test_a_normal_distribution_gives_least_squares_and_its_likelihood():
    y = 1.2 * X + np.random.default_rng(0).normal(0, 0.8, (3, 40))
    fits = pb.fit(of(lambda x, a, b: stats.norm(a * x, b)), X, y).isel(model=0)
    slope = y @ X / (X @ X)
    sd = np.sqrt(((y - slope[:, None] * X) ** 2).mean(axis=1))
    assert_allclose(fits.estimate, np.transpose([slope, sd]), rtol=1e-3)
    assert_allclose(fits.loss, 20 * (1 + np.log(2 * np.pi * sd**2)), atol=1e-5)


def test_counts_are_fitted_by_their_probabilities():
    y = np.random.default_rng(0).poisson(3, 50)
    fits = pb.fit(of(lambda rate: stats.poisson(rate), rate=(0, 10)), y=y)
    assert fits.loss.item() == pytest.approx(-stats.poisson(y.mean()).logpmf(y).sum())


@pytest.mark.parametrize("shift", [0.3, 0.002])
def test_an_optimum_on_the_edge_of_the_support_is_found(shift):
    y = shift + np.random.default_rng(0).exponential(0.4, (6, 100))
    model = of(lambda shift, scale: stats.expon(shift, scale), shift=(0, 1), scale=(0.01, 2))
    best = 100 * (1 + np.log(y.mean(axis=1) - y.min(axis=1)))
    assert_allclose(pb.fit(model, y=y).loss[0], best, atol=0.01)


def test_a_diffusion_without_lapses_reaches_scipys_optimum_below_the_fastest_time():
    y = Wiener(1, 1.5, 0.05).rvs(150, random_state=0)
    best = optimize.minimize(
        lambda p: -Wiener(*p).logpdf(*y).sum(), [1, 1.5, 0.05], method="Nelder-Mead"
    )
    fits = pb.fit(pb.models.diffusion.using(lapse=0), y=y)
    assert fits.loss.item() == pytest.approx(best.fun, abs=1e-3)


def test_one_fast_guess_leaves_the_estimates_of_a_users_diffusion_alone():
    ranges = {"drift": (-3, 3), "bound": (0.5, 3), "nondecision": (0, 0.6)}
    usual = of(lambda drift, bound, nondecision: Wiener(drift, bound, nondecision), **ranges)
    bare = of(
        lambda drift, bound, nondecision: Wiener(drift, bound, nondecision, lapse=0), **ranges
    )
    clean = np.array(Wiener(1, 1.5, 0.4).rvs(300, random_state=0))
    y = np.stack([clean, clean], axis=1)
    y[1, 1, 0] = 0.05
    guarded, exact = (pb.fit(model, y=y).estimate.values[0] for model in (usual, bare))
    assert_allclose(guarded[0], exact[0], rtol=1e-3)
    assert_allclose(guarded[1], exact[0], rtol=0.02)
    assert exact[1, 2] < 0.05


def test_invalid_parameters_of_a_scipy_distribution_generate_no_data():
    model = of(lambda x, a, b: stats.norm(x, a - b))
    table = pb.simulate(model, X, participants=50, seed=0)
    assert (table.a > table.b).all()
    assert bind(model, pb.Situation(X)).defined(0) == pytest.approx(0.375, abs=0.01)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda a, b: stats.norm(a, b), lambda a, b: stats.poisson(a + b)),
        (lambda a, b: VonMises(a, b), lambda a, b: stats.norm(a, b)),
        (lambda a, b: stats.vonmises(b, a), lambda a, b: ExGaussian(a, 0.1, b)),
        (lambda a, b: Wiener(a, b, 0.2), lambda a, b: ExGaussian(a, 0.1, b)),
        (lambda a, b: Wiener(a, b, 0.2), lambda a, b: LBA([a, 1, 1], b, 0.2, 0.3)),
    ],
)
def test_densities_over_different_things_are_no_rivals(first, second):
    with pytest.raises(pb.PbcmError, match="over different things"):
        pb.crossfit([of(first).using("first"), of(second)], pb.Situation(20))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda a, b: ExGaussian(a, 0.1, b), lambda a, b: stats.lognorm(b, a)),
        (lambda a, b: VonMises(a, b), lambda a, b: stats.uniform(-np.pi, 2 * np.pi)),
        (lambda a, b: Categorical([a / 2, 1 - a / 2]), lambda a, b: stats.bernoulli(b / 2)),
    ],
)
def test_ours_and_scipys_can_be_rivals(first, second):
    fits = pb.crossfit([of(first).using("first"), of(second)], pb.Situation(20))
    assert fits.sizes["point"] == 20


def test_a_noise_goes_with_a_formula_and_not_with_a_distribution():
    with pytest.raises(pb.PbcmError, match="takes no noise"):
        pb.fit(of(lambda x, a, b: stats.norm(a * x, b)), X, X, pb.Gaussian(1))
    with pytest.raises(pb.PbcmError, match="needs a noise"):
        pb.crossfit([pb.models.M1, pb.models.M2], pb.Situation([1, 2]))


def test_chance_from_elsewhere_than_random_state_is_refused():
    class Unseeded(Laplace):
        def rvs(self, size=None, random_state=None):
            return np.random.default_rng().laplace(self.centre, self.scale, size)

    with pytest.raises(pb.PbcmError, match="another result each time"):
        pb.simulate(of(lambda a, b: Unseeded(a, b)), 10)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a, b: Wiener(a * x, b, 0.2),
        lambda x, a, b: Mixture([VonMises(6 * x, 8 * b), VonMises(0, 0)], [0.8, 0.2]),
        lambda x, a, b: stats.poisson(20 * (a * x + b)),
    ],
)
def test_residuals_have_mean_0_and_variance_1_under_the_model(function):
    bound, values = bind(of(function), pb.Situation(np.tile(X, 50))), np.ones((2, 3))
    data = bound.simulate(values, np.zeros(3, int), np.random.default_rng(5))
    residuals = bound.residuals(values, data)
    assert_allclose(residuals.mean(axis=(1, 2)), 0, atol=0.07)
    assert_allclose(residuals.var(axis=(1, 2)), 1, atol=0.1)


def test_residuals_show_slow_errors_that_a_plain_diffusion_lacks():
    bound = bind(of(lambda a, b: Wiener(a, b, 0.2)), pb.Situation(2000))
    choice, rt = Wiener(1.5, 2, 0.2, drift_sd=1.5).rvs((2000, 1), random_state=0)
    data = bound.data({"choice": choice, "rt": rt}, np.zeros(1, int))
    values = pb.fit(bound.model, y=(choice[:, 0], rt[:, 0])).estimate.values.T
    assert bound.residuals(values, data)[-1].sum() / 2000**0.5 < -4


def test_a_noisier_likelihood_spreads_lapses_over_the_range_of_the_data():
    bound = bind(of(lambda a, b: stats.expon(a, b)), pb.Situation(3))
    y, values = np.array([[0.1], [1.5], [2.1]]), np.ones((2, 1))
    lapsing = bound.noisier()["lapses"][-1]
    expected = -np.log(0.95 * stats.expon(1, 1).pdf(y) + 0.05 / 2).sum()
    assert lapsing.total(values, bound.data({"y": y}, np.zeros(1, int))) == pytest.approx(expected)


def test_a_fit_finds_which_fast_responses_are_guesses():
    """Each data set has optima that differ in that, and a fine profile finds the best."""
    model = pb.models.diffusion
    truth = {"drift": 0.5, "bound": 2, "nondecision": 0.6, "lapse": 0.03}
    table = pb.simulate(model, 150, parameters=truth, participants=8, seed=3)
    y = table[["choice", "rt"]].to_numpy().T.reshape(2, 8, 150)
    held = [model.using(f"{t:.2f}", nondecision=t) for t in np.arange(0.1, 0.8, 0.05)]
    assert (pb.fit(model, y=y).loss[0] <= pb.fit(held, y=y).loss.min("model") + 1e-3).all()


def test_a_period_is_found_although_tables_are_small():
    model = of(lambda x, w, sd: Laplace(np.sin(w * x), sd), w=(0, 400), sd=(0.1, 1))
    x, w = np.random.default_rng(0).random(1024), np.array([[43.0], [171], [318]])
    y = np.random.default_rng(1).laplace(np.sin(w * x), 0.3)
    fits = pb.fit(model.using(sd=0.3), x, y)
    assert_allclose(fits.estimate[0], w, atol=0.2)


@pytest.mark.parametrize("coupled", [False, True])
def test_the_gradient_of_each_level_is_right_though_levels_move_together(coupled):
    def function(a, b):
        return stats.norm(a - coupled * a.mean(axis=0) / 2, b)

    bound = bind(of(function).using(a=pb.By("kind")), group({"kind": [1, 2, 2]}, {"kind": [3, 1]}))
    values = bound.space.draw(2, rng := np.random.default_rng(0))
    data = bound.simulate(values, np.arange(2), rng)
    steps = 1e-6 * np.eye(4)[..., None]
    slopes = [(bound.total(values + s, data) - bound.total(values - s, data)) / 2e-6 for s in steps]
    assert_allclose(bound.quadratic(values, data)[1], slopes, atol=1e-4)


def test_a_model_learns_if_its_trials_depend_on_earlier_ones():
    design, kind = pb.Situation(X).design, type(bind(pb.models.diffusion, pb.Situation(5)))
    assert kind.learns(of(lambda x, a, b: Laplace(a * np.cumsum(x), b)), design)
    assert not kind.learns(of(lambda x, a, b: Laplace(a * x, b)), design)


@pytest.mark.parametrize(
    ("function", "spared"),
    [
        (lambda x, a, b: stats.gamma(b, np.exp(a * x)), True),
        (lambda x, a, b: pb.distributions.Wiener(a * x, b, 0.2), True),
        (lambda x, a, b: Wiener(a * x, b, 0.2), True),
        (lambda x, a, b: Laplace(a * x, b), False),
        (lambda x, a, b: stats.norm(stats.norm.cdf(a * x), b), False),
        (lambda x, a, b: stats.norm(a * x + 0 * stats.gmean(b + 0 * x), b), False),
    ],
)
def test_only_elementwise_arithmetic_and_known_families_are_spared_spot_checks(function, spared):
    assert bind(of(function), pb.Situation(X)).trials._elementwise == spared
