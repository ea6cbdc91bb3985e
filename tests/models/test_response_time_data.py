"""Diffusion on real trials, beside what other programs give."""

import pytest
from numpy.testing import assert_allclose

import pbcm_dask as pb


def test_a_monkeys_estimates_agree_with_pyddms(reference_data):
    """PyDDM 0.9, with its 2% of lapses and a time step of 2 ms. Its bound is half of ours."""
    fits = pb.fit(
        pb.models.proportional_diffusion.using(lapse=0.02),
        data=reference_data / "roitman_shadlen2002_trials.csv",
        x="coherence",
        y=["correct", "rt_s"],
        where="monkey == 1 and rt_s > 0.1 and rt_s < 1.65",
    )
    assert_allclose(fits.estimate[0], [10.3095, 2 * 0.7454, 0.3084], rtol=0.005)


def test_drift_depends_on_the_pair_of_stimuli_as_in_hddms_analysis(reference_data):
    by_pair = pb.models.diffusion.using("by pair", drift=pb.By("stim"))
    fits = pb.fit(
        [pb.models.diffusion, by_pair],
        data=reference_data / "cavanagh2011_choice_rt.csv",
        y=["response", "rt"],
        by="subj_idx",
        criteria=["aic"],
    )
    one, three = fits.score.sum("subj_idx").values.ravel()
    assert one - three == pytest.approx(10974 - 10786, rel=0.2)
    assert fits.estimate.sel(model="by pair", parameter="bound").mean() == pytest.approx(
        1.975, 0.05
    )
