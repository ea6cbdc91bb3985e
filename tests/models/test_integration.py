import numpy as np
import pytest
from numpy import nan
from scipy import optimize, special, stats

from pbcm_dask.models import FLMP, linear_integration
from pbcm_dask.vocabulary.errors import InputError

SUPPORTS = dict(zip(FLMP.parameters, [0, 0.2, 0.4, 0.6, 1, 0, 0.3, 0.5, 0.9, 1], strict=True))


def test_predictions_follow_the_equations():
    audio, visual = [2, nan, 2, 1, 5], [nan, 4, 4, 5, 1]
    assert FLMP(audio, visual, **SUPPORTS) == pytest.approx([0.2, 0.9, 0.18 / 0.26, 0.5, 0.5])
    assert linear_integration(audio, visual, **SUPPORTS) == pytest.approx(
        [0.2, 0.9, 0.55, 0.5, 0.5]
    )


def test_flmp_reaches_the_reference_likelihoods(reference_data):
    path = reference_data / "audiovisual_speech_flmp.csv"
    rows = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(0, 2, 3, 4, 5))
    for subject, expected in enumerate([47.34, 32.99, 53.38, 46.91, 42.81], start=1):
        _, audio, visual, k, n = rows[rows[:, 0] == subject].T

        def loss(logits, x={"audio": audio, "visual": visual}, k=k, n=n):  # noqa: B006
            return -stats.binom.logpmf(k, n, FLMP.evaluate(x, special.expit(logits))).sum()

        found = optimize.minimize(loss, np.zeros(10), bounds=[(-15, 15)] * 10)
        assert found.fun == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("model", [FLMP, linear_integration])
@pytest.mark.parametrize(
    ("audio", "visual", "message"),
    [(0, 1, "audio holds 0"), (1, 2.5, "visual holds 2.5"), (nan, nan, "NaN for both")],
)
def test_bad_levels_are_named(model, audio, visual, message):
    with pytest.raises(InputError, match=message):
        model([audio], [visual], **SUPPORTS)
