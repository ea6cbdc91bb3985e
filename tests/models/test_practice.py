import numpy as np
import pytest
from numpy import nan
from scipy.optimize import least_squares
from scipy.special import expit, logit

from pbcm_dask.models import (
    GPE,
    PPE,
    PPM2,
    PPM3,
    PavlikAnderson,
    PPM1a,
    endpoints_stability,
    schedule,
    stand_in_stability,
)
from pbcm_dask.vocabulary.errors import InputError

DAY = 86_400
ALL = [GPE, PPM1a, PPM2, PPM3, PPE, PavlikAnderson]


def least_rmsd(model, x, y):
    def residuals(unit):
        return model.evaluate(x, model.space.at(unit)) - y

    table = np.random.default_rng(0).random((100, len(model.parameters)))
    starts = sorted(table, key=lambda unit: np.abs(residuals(unit)).sum())[:3]
    best = min((least_squares(residuals, u, bounds=(0, 1)) for u in starts), key=lambda r: r.cost)
    return np.sqrt(2 * best.cost / len(y)), model.space.at(best.x)


@pytest.fixture(scope="module")
def cepeda(reference_data):
    gap, delay, y = np.loadtxt(
        reference_data / "cepeda2008_spacing.csv", delimiter=",", skiprows=1
    ).T
    return np.where(gap == 0, 180 / DAY, gap), delay, y


def test_a_schedule_is_built_from_gaps():
    x = schedule([[], 2, [1, 3]], [5, 6, 7])
    np.testing.assert_equal(x["practice"], [[0, nan, nan], [0, 2, nan], [0, 1, 4]])
    assert list(x["test"]) == [5, 8, 11]
    assert endpoints_stability(**x) == pytest.approx([0, 4 / 16, 16 / 33])
    assert stand_in_stability(**x) == pytest.approx([1, 1 + 2 / 8, 1 + 4 / 11])


def test_a_gap_of_one_hour_lies_within_a_session_in_any_unit():
    values = {"a": 0.2, "c": 0.2, "tau": -1, "s": 0.3}
    for hour, unit in [(3600, "seconds"), (60, "minutes"), (1, "hours"), (1 / 168, "weeks")]:
        x = schedule([[hour] * 9], hour, unit)
        assert x["test"] == pytest.approx(10 / 24)
        assert PavlikAnderson(**x, **values, h=0.1) == pytest.approx(PavlikAnderson(**x, **values))


def test_the_power_laws_follow_their_equations():
    x, rates = {"practice": [[10, 11, 14, nan]], "test": [21]}, {"c": 0.3, "d": 0.2}
    assert GPE(**x, A=0.9, **rates) == pytest.approx(0.9 * 3**0.3 * 11**-0.2)
    latest = 0.9 * 3**0.3 * 7**-0.2
    assert GPE.using(since="latest")(**x, A=0.9, **rates) == pytest.approx(latest)
    assert GPE(**x, A=0.9, **rates, since="latest", odds=True) == pytest.approx(
        latest / (1 + latest)
    )
    for given, st in [("endpoints", 16 / 33), ("stand_in", 15 / 11), ([1.7], 1.7)]:
        arguments = x | rates | {"S": 0.9, "stability": given}
        assert PPM1a(**arguments) == pytest.approx(0.9 * st * 3**0.3 * 11**-0.2)
        assert PPM2(**arguments) == pytest.approx(0.9 * 3**0.3 * 11 ** (-0.2 * st))
        assert PPM3(**arguments) == pytest.approx(0.9 * 3 ** (0.3 * st) * 11 ** (-0.2 * st))


def test_ppe_reference_values():
    x = schedule([[60, 3600]], DAY, "seconds") | {"tau": 0.7, "s": 0.1}
    assert PPE(**x, b=0.04, m=0.08) == pytest.approx(0.2679335, abs=1e-7)

    def strength(**parameters):
        return 0.7 + 0.1 * logit(PPE(**x, **parameters))

    assert strength(b=0.04, m=0.08) == pytest.approx(0.5994867, abs=1e-7)
    elapsed = 1 / strength(b=1, m=0, c=0)
    assert elapsed == pytest.approx(88799.996, abs=1e-3)
    decay = -np.log(strength(b=0.04, m=0.08, c=0)) / np.log(elapsed)
    assert decay == pytest.approx(0.0545493, abs=1e-7)


def test_after_one_practice_ppe_decays_at_its_base_rate():
    found = PPE(**schedule([[]], 100, "seconds"), b=0.1, m=0.2, tau=0.5, s=0.1)
    assert found == pytest.approx(expit((100**-0.1 - 0.5) / 0.1))


def test_pavlik_and_anderson_reference_values():
    published = {"a": 0.177, "c": 0.217, "tau": -0.704, "s": 0.255}
    x = schedule([[], [126], [126, 126], [126, 126, 4592]], [126, 126, 4592, 1033], "seconds")
    recall = PavlikAnderson(**x, **published)
    activation = -0.704 + 0.255 * logit(recall)
    assert 0.177 + 0.217 * np.exp(activation[:3]) == pytest.approx(
        [0.2692, 0.3176, 0.2625], abs=6e-5
    )
    assert [activation[3], recall[3]] == pytest.approx([-0.618736, 0.582822], abs=1e-6)
    slowed = PavlikAnderson(
        **schedule([[126, 126, 4592 / 0.025]], 1033, "seconds"), **published, h=0.025
    )
    assert slowed == pytest.approx(recall[3])


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        ("range", [0.336, 0.134, 0.134]),
        ("endpoints", [0.493, 0.291, 0.244]),
        ("endpoints and retention", [0.159, 0.134, 0.134]),
        ("stand-in", [0.115, 0.248, 0.133]),
    ],
)
def test_each_reading_of_stability_fits_cepedas_data_as_in_the_reference(cepeda, reading, expected):
    gap, delay, y = cepeda
    x = schedule(gap, delay)
    x["stability"] = {
        "range": np.abs(gap - delay) / 2,
        "endpoints": endpoints_stability(**x),
        "endpoints and retention": x["test"] / 2,
        "stand-in": stand_in_stability(**x),
    }[reading]
    # With two practices at every point, S absorbs c in the first two equations.
    most = 3 if reading in ("stand-in", "endpoints") else 0.01
    models = PPM1a.using(S=(0, 20), c=0, d=(0, 3)), PPM2.using(c=0, d=(0, most / 3))
    found = [least_rmsd(m, x, y)[0] for m in (*models, PPM3.using(c=(0, most), d=(0, most / 3)))]
    assert found == pytest.approx(expected, abs=6e-4)


def test_the_other_models_fit_cepedas_data_as_in_the_reference(cepeda):
    gap, delay, y = cepeda
    days = schedule(gap, delay)
    assert y.std() == pytest.approx(0.291, abs=5e-4)
    assert least_rmsd(GPE, days, y)[0] == pytest.approx(0.159, abs=5e-4)
    assert least_rmsd(GPE.using(since="latest"), days, y)[0] == pytest.approx(0.123, abs=5e-4)
    rmsd, estimate = least_rmsd(PPE, days, y)
    assert [rmsd, *estimate] == pytest.approx([0.045, 0.123, 0.067, 0.141, 0.015], abs=6e-4)
    assert least_rmsd(PavlikAnderson.using(h=0.025), days, y)[0] == pytest.approx(0.044, abs=5e-4)


@pytest.mark.parametrize("model", ALL)
def test_padding_and_the_clocks_origin_change_nothing(model):
    gaps, values = [[], [3], [1, 2, 4]], model.space.at(np.full(len(model.parameters), 0.4))
    together = model.evaluate({k: v + 50 for k, v in schedule(gaps, 6).items()}, values)
    assert together == pytest.approx([model.evaluate(schedule([g], 6), values)[0] for g in gaps])


@pytest.mark.parametrize("model", ALL)
@pytest.mark.parametrize(
    ("practice", "test", "message"),
    [
        ([0, 5], 4, "row 1 is tested before a practice"),
        ([0, 5], 5, "row 1 is tested before a practice"),
        ([2, 2], 5, "row 1 has two practices at one time"),
        ([3, 2], 5, "row 1 has its practices out of order"),
        ([nan, nan], 5, "row 1 has no practice"),
        ([nan, 1], 5, "row 1 has NaN before a practice"),
        ([0, 1], nan, "row 1 has a time that is not finite"),
    ],
)
def test_a_bad_schedule_is_named(model, practice, test, message):
    with pytest.raises(InputError, match=message):
        model([[0, 1], practice], [2, test], **dict.fromkeys(model.parameters, 0.5))


def test_other_bad_input_is_named():
    with pytest.raises(InputError, match="one row of times for each point"):
        GPE([0, 1], [2, 3], A=1, c=1, d=1)
    with pytest.raises(InputError, match="'start' or 'latest'"):
        GPE(**schedule([1], 1), A=1, c=1, d=1, since="end")
    with pytest.raises(InputError, match="stability must hold a finite"):
        PPM2(**schedule([1], 1), S=1, c=1, d=1, stability=[nan])
    with pytest.raises(InputError, match="or be endpoints or stand_in"):
        PPM2(**schedule([1], 1), S=1, c=1, d=1, stability="range")
    with pytest.raises(InputError, match="unit must be one of seconds"):
        schedule([1], 1, "years")
    with pytest.raises(InputError, match="two practices at one time"):
        schedule([0, 1], 7)
    with pytest.raises(InputError, match="each of the 2 points"):
        schedule([1, 2], [1, 2, 3])
    with pytest.raises(InputError, match="one entry for each point"):
        schedule(3, 1)
