import numpy as np
import pytest

import pbcm_dask as pb
from pbcm_dask.reporting.verdicts import noise_in_words
from tests.plot import results


def prose(result):
    return " ".join(pb.summary(result).split())


def test_the_verdict_comes_first_and_the_best_model_leads_the_table():
    lines = pb.summary(results.murdock()).splitlines()
    assert lines[0].startswith("Verdict: cannot say, because the best model, exponential,")
    assert lines[5].split()[0] == "exponential"
    assert "w1=1.07, w2=0.1308" in lines[5]  # Myung (2003): 1.070 and 0.131
    assert max(map(len, lines)) <= 100


def test_the_summary_ends_with_what_it_takes_to_repeat_it():
    last = prose(results.murdock()).partition("Method:")[2]
    assert all(part in last for part in ("binomial noise (100 trials)", "NBS 200", "seed 1"))


def test_clipping_and_overdispersion_are_noted():
    text = prose(results.murdock())
    assert "power predicts impossible values in 33% of its prior" in text  # w1 above 1, of 1.5
    assert "overdispersed" in text


@pytest.mark.parametrize(("unusual", "noted"), [(5, False), (20, True)])
def test_overdispersion_in_a_group_is_noted_only_beyond_chance(unusual, noted):
    group = results.group().isel(who=[0] * 100).assign_coords(who=range(100))
    adequacy = group.adequacy.where(group.who >= unusual, 0.03)
    group = group.assign(adequacy=adequacy, variance_ratio=group.variance_ratio * 0 + 3)
    assert ("overdispersed" in prose(group)) == noted


def test_a_models_estimates_on_bounds_share_one_note():
    result = results.murdock()
    text = prose(
        result.assign(estimate=result.estimate.where(result.model != "power", result.high))
    )
    assert "In power, an estimate sits on a bound of its range: w1, w2." in text
    assert "In exponential, an estimate" not in text


def test_a_small_mixed_group_has_no_most_common_model_but_each_person_has_a_verdict():
    text = prose(results.group())
    assert text.startswith("Verdict for the group of 3: cannot say, because no model is clearly")
    assert f"{results.PEOPLE[0]} {results.MODELS[1]}" in text
    assert f"{results.PEOPLE[2]} {results.MODELS[0]}" in text


def test_a_group_that_no_model_fits_gets_no_winner_however_unanimous():
    rising = {"who": np.repeat(range(8), 5), "t": np.tile(results.TIMES, 8)}
    rising["y"] = np.tile([0.9, 0.2, 0.8, 0.1, 0.3], 8)
    models = [pb.models.power, pb.models.exponential]
    result = pb.compare(
        models, rising, x="t", y="y", by="who", noise=pb.Binomial(100), **results.QUICK
    )
    assert result.most_common.max() > 0.9
    assert "cannot say, because even the best model does not fit 8 of them" in prose(result)
    assert prose(result).count("cannot say (none fits)") == 8


def test_one_participant_of_a_group_has_a_summary_of_their_own():
    assert prose(results.group().isel(who=0)).startswith(f"Verdict: {results.MODELS[1]}, with")


def test_a_notebook_gets_tables_in_which_labels_stay_text():
    html = pb.summary(results.group())._repr_html_()
    assert "<table>" in html
    assert "&lt;script&gt;" in html
    assert "<script" not in html
    assert "<img" not in html


def test_a_label_cannot_steer_the_terminal():
    result = results.group().assign_coords(who=["\x1b[2J", "a\nb", "c"])
    assert "\x1b" not in pb.summary(result)


@pytest.mark.parametrize(
    ("records", "words"),
    [
        (["Poisson()"], "Poisson noise"),
        (["Binomial(trials=[20 to 40, 0123456789abcdef])"] * 2, "binomial noise (20 to 40 trials)"),
        (["Gaussian(sd=0.1)", "Gaussian(sd=2)"], "Gaussian noise (sd = 0.1; sd = 2)"),
        (["Gaussian(sd=(0.01, 1))"], "Gaussian noise (sd unknown, log-uniform from 0.01 to 1)"),
    ],
)
def test_noise_is_put_in_words(records, words):
    assert noise_in_words(records) == words
