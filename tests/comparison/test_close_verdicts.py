import numpy as np
from scipy.special import expit

import pbcm_dask as pb
from tests.criteria.quadrature import by_quadrature
from tests.examples import MURDOCK_T, MYUNG

NOISE, Y = pb.Binomial(100), np.array([0.86, 0.66, 0.47, 0.35, 0.28, 0.23])


def compared(needed, **options):
    given = {"x": MURDOCK_T, "y": Y, "noise": NOISE, "replicates": 30, "seed": 1}
    return pb.compare(MYUNG, **given, min_probability=needed, **options)


def test_a_verdict_a_hair_from_its_threshold_falls_on_the_side_that_quadrature_gives():
    exact = [by_quadrature(model, MURDOCK_T, NOISE, Y, nodes=400) for model in MYUNG]
    odds, best = np.ptp(exact), MYUNG[np.argmax(exact)].name
    for hair, winner in ((-0.002, best), (0.002, "cannot say")):
        assert compared(expit(odds + hair), criteria=["aic"], robust=False).winner == winner


def test_only_a_close_call_gets_more_work_also_under_other_noises():
    clear = compared(0.999999, criteria=["evidence"])
    close = compared(clear.probability_if_noisier.item(), criteria=["evidence"])
    assert (close.score_error < clear.score_error / 3).all()
    assert abs(close.probability_if_noisier - clear.probability_if_noisier) < 0.01
