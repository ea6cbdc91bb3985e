import csv
import re
from random import Random

import numpy as np
import pytest
from numpy.random import default_rng

from pbcm_dask.models import CC, MILLER_LISTS, PARSER, grammar_design, parser_kernel
from pbcm_dask.vocabulary.errors import InputError
from tests.models import plain

USUAL = {"CC": (0.5, 0.5), "PARSER": (0.5, 0.01, 0.001, 0.5)}
OWN_LIST = "aaaa aaaaaa abab ababab éß abéß aaaa"


def run(model, strings, passes, runs=20, values=None):
    x = {"strings": strings, "passes": passes}
    parameters = dict(zip(model.parameters, values or USUAL[model.name], strict=True))
    return model(**x, **parameters, runs=runs, rng=default_rng(0))


def test_the_grammar_yields_the_l_lists_and_two_more_strings():
    moves = [{"S": 1, "N": 3}, {"X": 1, "S": 2}, {"X": 3, "G": None}, {"N": 1, "G": None}]
    paths, finished = [("", 0)], set()
    for _ in range(7):
        paths = [(s + a, to) for s, at in paths if at is not None for a, to in moves[at].items()]
        finished |= {string for string, at in paths if at is None and len(string) >= 4}
    assert finished == {*MILLER_LISTS["L1"].split(), *MILLER_LISTS["L2"].split(), "SXSG", "SXXSXG"}
    assert len(finished) == 20
    assert finished.isdisjoint(f"{MILLER_LISTS['R1']} {MILLER_LISTS['R2']}".split())


def test_the_lists_match_the_reference(reference_data):
    rows = list(csv.DictReader((reference_data / "miller1958_lists.csv").read_text().splitlines()))
    for name, strings in MILLER_LISTS.items():
        assert strings.split() == [row["string"] for row in rows if row["list"] == name]


@pytest.mark.parametrize(
    ("model", "values", "tolerance", "grammatical", "random"),
    [
        (CC, (0.5, 0.5), 0.4,
         ".23 1.20 2.44 3.75 4.80 5.30 5.83 6.26 6.74 6.80",
         ".32 .74 1.41 2.08 2.76 3.21 3.62 3.94 4.28 4.70"),
        (CC, (1.5, 0.5), 0.4,
         ".38 2.97 6.07 7.58 8.12 8.45 8.57 8.65 8.75 8.83",
         ".29 1.15 2.60 4.33 5.58 6.77 7.32 7.75 8.04 8.31"),
        (PARSER, (0.5, 0.05, 0.005, 1), 0.05,
         ".05 .08 .11 .16 .21 .22 .24 .26 .27 .30",
         ".01 .02 .03 .03 .03 .05 .04 .04 .05 .05"),
        (PARSER, (0.5, 0.01, 0.001, 0.5), 0.2,
         "1.38 5.43 7.66 8.53 8.83 8.95 8.98 8.99 9.00 9.00",
         ".48 3.98 7.01 8.31 8.78 8.92 8.97 8.98 9.00 9.00"),
    ],
)  # fmt: skip
def test_reference_curves(model, values, tolerance, grammatical, random):
    curves = run(model, **grammar_design(), runs=1000, values=values).reshape(2, 2, 15).mean(axis=1)
    expected = np.array([grammatical.split(), random.split()], float)
    assert curves[:, :10] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("strength", "expected", "tolerance"),
    [(1, [0.07, 0.09], 0.06), (5, [4.2, 2.4], 0.4), (10, [6.8, 4.7], 0.4)],
)
def test_the_strength_of_letters_matters(strength, expected, tolerance):
    recall = run(CC.using(letter_strength=strength), [*MILLER_LISTS.values()], [10] * 4, 1000)
    assert recall.reshape(2, 2).mean(axis=1) == pytest.approx(expected, abs=tolerance)


def test_parser_hardly_learns_over_the_papers_ranges():
    x = {name: column[:10] for name, column in grammar_design(20).items()}
    rng = default_rng(0)
    peaks = np.array(
        [
            PARSER.evaluate(x, row, runs=5, rng=rng).max()
            for row in PARSER.space.at(rng.random((4, 2000))).T
        ]
    )
    assert np.mean(peaks == 0) == pytest.approx(0.76, abs=0.05)
    assert np.mean(peaks <= 1) == pytest.approx(0.99, abs=0.015)


def test_one_step_of_parser_matches_perruchet_and_vinters_table_1():
    units = ["babupada", "bupa", "ba", "da", "bu", "pa", "du", "puduta"]
    before = np.array([0, 1.58, 2.55, 2.40, 3.50, 3.10, 2.50, 1.00])
    after = [1, 2.03, 3.00, 2.85, 3.445, 3.045, 2.45, 0.95]
    syllables = ["ba", "bu", "pa", "da", "du", "pu", "ta"]
    numbered = [[syllables.index(each) for each in re.findall("..", unit)] for unit in units]

    sets = np.array([sum(1 << syllable for syllable in unit) for unit in numbered], np.uint64)
    credit, debt, read = before.copy(), np.zeros(8), np.array([2, 1, 3])
    parser_kernel.learn(credit, debt, np.arange(8), sets, read, 3, 0, 0.5, 0.05, 0.005)
    assert credit - debt == pytest.approx(after)

    names = ["".join(map(str, unit)) for unit in numbered]
    parser = plain.Parser(None, m=0.5, f=0.05, i=0.005, t=1)
    parser.weights = dict(zip(names[1:], before[1:], strict=True))
    parser.learn([names[unit] for unit in read])
    assert [parser.weights[name] for name in names] == pytest.approx(after)


@pytest.mark.parametrize(
    ("model", "learner", "runs"),
    [
        (CC.using(c=(0.2, 2)), plain.Chunker, 100),
        (PARSER.using(f=(0, 0.06), i=(0, 0.06), t=(0, 1.3)), plain.Parser, 150),
    ],
)
def test_kernels_agree_with_plain_python(model, learner, runs):
    scores, lists = [], [MILLER_LISTS["L1"], OWN_LIST, MILLER_LISTS["R2"], OWN_LIST] * 3
    table = model.space.at(default_rng(0).random((len(model.parameters), len(lists))))
    for seed, (strings, values) in enumerate(zip(lists, table.T, strict=True)):
        parameters = dict(zip(model.parameters, values, strict=True))
        theirs = plain.curves(learner, strings, 5, runs, Random(seed), **parameters).sum(axis=1)
        ours = run(model, [strings] * 5, range(1, 6), 3000, list(values)).sum()
        scores.append((ours - theirs.mean()) / (theirs.var() / runs + 1e-4) ** 0.5)
    assert np.abs(scores).max() < 4
    assert abs(np.mean(scores)) < 3 / len(scores) ** 0.5


def test_a_pair_of_letters_follows_the_closed_forms():
    # CC must create the chunk and then retrieve it. PARSER must read both letters at once.
    chance = np.tanh(0.1 * 10 / 2)
    recall = run(CC, ["AB"] * 2, [3, 1], 100_000, (0.1, 0.5))
    assert recall == pytest.approx((1 - (1 - chance) ** np.array([3, 1])) * chance, abs=0.005)
    learned = run(PARSER, ["AB"] * 2, [3, 1], 100_000, (0, 0, 0, 1))
    assert learned == pytest.approx([1 - 1 / 27, 2 / 3], abs=0.005)


def test_the_longest_string_is_learned():
    string = "".join(map(chr, range(0x400, 0x440)))
    assert run(CC, [string], [200], values=(50, 0)) == 1
    assert run(PARSER, [string], [200], values=(1, 0, 0, 1)) == 1


@pytest.mark.parametrize("model", [CC, PARSER])
def test_points_may_come_in_any_order_and_with_their_own_runs(model):
    first, second = MILLER_LISTS["R1"], MILLER_LISTS["L1"]
    whole = run(model, **grammar_design(20), runs=2000)
    picked = run(model, [first, second, first], [4.0, 2.0, 2.0], [2000, 1])
    assert picked[[0, 2]] == pytest.approx(whole[[13, 11]], abs=0.2)
    assert picked[1] == round(picked[1])


def test_the_union_holds_each_of_the_papers_designs():
    union = set(zip(*grammar_design().values(), strict=True))
    for ndp in (4, 20, 60):
        assert len(union & set(zip(*grammar_design(ndp).values(), strict=True))) == ndp
    with pytest.raises(InputError, match="4, 20 or 60"):
        grammar_design(5)


@pytest.mark.parametrize("model", [CC, PARSER])
@pytest.mark.parametrize(
    ("strings", "passes", "message"),
    [
        ([""], [1], "strings of 2 to 64 letters"),
        (["A B C"], [1], "strings of 2 to 64 letters"),
        (["A" * 65], [1], "strings of 2 to 64 letters"),
        ([" ".join(2 * chr(0x400 + n) for n in range(65))], [1], "uses 65 letters"),
        (["AB"], [0], "whole numbers"),
        (["AB"], [1.5], "whole numbers"),
        (["AB"], [1, 2], "one value for each point"),
        (["AB CD"], [2001], "limit is 4,000"),
    ],
)
def test_bad_input_is_named(model, strings, passes, message):
    with pytest.raises(InputError, match=message):
        run(model, strings, passes)


def test_a_negative_rate_is_refused():
    with pytest.raises(InputError, match="f must be a finite number of at least 0"):
        run(PARSER, ["AB"], [1], values=(1, -1, 0, 1))
