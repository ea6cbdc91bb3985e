import numpy as np
import pytest
from numpy.random import default_rng
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.numerics.sobol import sobol
from pbcm_dask.vocabulary.design import as_design
from pbcm_dask.vocabulary.model import in_study


@pb.model(a=(0, 1), b=(0, 1), c=(0, 1))
def parabola(x, a, b, c):
    return a + b * x + c * x**2


MIXED = {"a": stats.norm(0, 1), "b": stats.uniform(-1, 1.5), "c": stats.expon(0, 2)}
RANGES = {"a": stats.uniform(0, 2), "b": stats.uniform(0.5, 0.5), "c": stats.uniform(0, 3)}


def test_equal_ranges_in_order_are_uniform_order_statistics():
    space, unit = parabola.ordered("a", "b", "c").space, sobol(3, 64)
    expected = 1 - np.cumprod((1 - unit) ** (1 / np.array([[3], [2], [1]])), axis=0)
    np.testing.assert_allclose(space.at(unit), expected, atol=1e-10)


@pytest.mark.parametrize("priors", [MIXED, RANGES])
def test_an_ordered_prior_is_what_rejection_leaves(priors):
    rng, space = default_rng(0), parabola.using(**priors).ordered("a", "b", "c").space
    free = np.array([each.rvs(400_000, random_state=rng) for each in priors.values()])
    kept, drawn = free[:, (np.diff(free, axis=0) > 0).all(axis=0)], space.draw(100_000, rng)
    for view in [*np.eye(3), [-1, 1, 0], [0, -1, 1]]:
        assert stats.ks_2samp(view @ kept, view @ drawn).pvalue > 0.001


@pytest.mark.parametrize("priors", [{}, MIXED, RANGES])
def test_the_cube_and_the_box_lead_back_to_the_same_values(priors):
    space, unit = parabola.using(**priors).ordered("a", "b", "c").space, sobol(3, 256)
    values = space.at(unit)
    np.testing.assert_allclose(space.unit(values), unit, atol=1e-8)
    np.testing.assert_allclose(space.from_box(space.to_box(values)), values, atol=1e-12)
    corners = space.from_box(np.where(unit < 0.5, *space.limits[:, :, None]))
    assert (np.diff(corners, axis=0) >= -1e-15).all()
    assert (corners >= space.limits[0][:, None]).all()
    assert (corners <= space.limits[1][:, None] + 1e-14).all()


def test_levels_are_those_of_all_designs_and_ties_follow_them():
    model = parabola.using(a=pb.Same("b"), b=pb.By("dose"), c=0.5)
    designs = [as_design({"x": [1, 2, 3], "dose": dose}) for dose in ([10, 2, 10], [0.5] * 3)]
    (model,) = in_study([model], designs)
    assert model.parameters == ("b[0.5]", "b[2]", "b[10]")
    assert list(model.space.levels) == ["b"]
    found = model.space.arguments(np.array([[0.1], [0.2], [0.3]]), designs[0])
    assert found["a"].ravel().tolist() == found["b"].ravel().tolist() == [0.3, 0.2, 0.3]
    assert model.space.present(designs[1]).tolist() == [True, False, False]


def test_a_prior_with_a_range_to_fit_in_draws_from_its_distribution():
    space = parabola.using(a=pb.Prior(stats.expon(1), fit=(0, 50)), b=0, c=0).space
    for each in space, space.searched:
        assert stats.kstest(each.draw(5000, default_rng(0))[0], stats.expon(1).cdf).pvalue > 0.01
        assert each.limits.ravel().tolist() == [0, 50]
    assert space.searched.at(np.array([[0.5]])) == 25


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.using(a=pb.Same("b"), b=pb.Same("a")), "circle"),
        (lambda m: m.using(a=pb.Same("x")), "needs a range"),
        (lambda m: m.using(a=pb.Same("d")), "no argument 'd'"),
        (lambda m: m.using(x=pb.By("drug")), "no range to keep"),
        (lambda m: m.using(a=(2, 3)).ordered("a", "b"), "no room"),
        (lambda m: m.ordered("a", "b").ordered("b", "c"), "b is ordered twice"),
        (lambda m: m.ordered("a", "b").using(a=0), "drop the order"),
        (lambda m: m.ordered("a", "b").using(a=pb.By("drug")), "same column"),
        (lambda m: m.ordered("a"), "varies By"),
        (lambda m: m.using(a=pb.Prior((0, 1), fit=(2, 3))), "Widen"),
    ],
)
def test_what_cannot_hold_is_refused(change, message):
    with pytest.raises(pb.PbcmError, match=message):
        change(parabola)
