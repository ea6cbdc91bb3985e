import shutil

import pytest

import pbcm_dask as pb
from pbcm_dask.binding.simulator_table import PARTS
from pbcm_dask.vocabulary.errors import StoreError
from tests.small_study import (
    assert_same_numbers,
    coins,
    computed,
    decay,
    files,
    finished,
    flat,
    hyperbola,
    situation,
    study,
)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """Two models, two situations, ten replicates in chunks of four."""
    finished(path := tmp_path_factory.mktemp("old"))
    return path


def grown(old, new, **change):
    """What growing computes, after checking its numbers and that the old store is untouched."""
    before = files(old)
    with computed() as counts:
        finished(new, reuse=old, **change)
    assert files(old) == before
    assert_same_numbers(pb.open(new), study(**change | {"chunk": 100}))
    return counts


@pytest.mark.parametrize(
    ("change", "data", "fits", "profiles"),
    [
        ({"replicates": 17, "chunk": 3}, 2 * 2 * 7, 2 * 4 * 7, 0),
        ({"replicates": 17, "chunk": 17}, 2 * 2 * 7, 2 * 4 * 7, 0),
        ({"replicates": 7, "chunk": 5}, 0, 0, 0),
        ({"models": (hyperbola, flat, decay)}, 2 * 10, 2 * 5 * 10, 2),
        ({"models": (decay, flat)}, 0, 0, 0),
        ({"models": (decay,), "points": (3,)}, 0, 0, 0),
        ({"points": (8, 5, 3)}, 2 * 10, 4 * 10, 2),
        ({"models": (flat, decay.using(b=(0, 3)))}, 2 * 10, 2 * 3 * 10, 2),
        ({"criteria": ["rmsd"]}, 0, 0, 0),
    ],
)
def test_only_what_the_old_store_lacks_is_computed(old, tmp_path, change, data, fits, profiles):
    counts = grown(old, tmp_path, **change)
    assert (counts["data"], counts["fits"], counts["profiles"]) == (data, fits, profiles)


def test_a_new_factor_finds_old_situations_and_a_new_fitter_the_old_data(old):
    grid = pb.Grid(situation, rows=[128, 64], points=[5])
    with computed() as counts:
        found = pb.crossfit([flat, decay], grid, 10, reuse=old).compute()
    assert (counts["data"], counts["fits"]) == (0, 4 * 10)
    assert_same_numbers(found, pb.crossfit([flat, decay], grid, 10, seed=1))


def test_a_simulators_table_is_copied_and_only_a_new_design_gets_one(tmp_path):
    finished(tmp_path / "old", (flat, coins), points=(3,))
    change = {"models": (coins, flat), "replicates": 12, "points": (5, 3), "chunk": 12}
    counts = grown(tmp_path / "old", tmp_path / "new", **change)
    assert (counts["parts"], counts["data"], counts["fits"]) == (PARTS, 2 * 14, 4 * 14)


def test_scores_are_copied_by_the_name_of_their_criterion(tmp_path):
    finished(tmp_path / "old", points=(3,), criteria=["rmsd", "r2"])
    assert not grown(tmp_path / "old", tmp_path / "new", points=(3,), criteria=["r2"])


def test_a_damaged_cell_of_the_old_store_is_computed_and_not_copied(old, tmp_path):
    damaged = shutil.copytree(old, tmp_path / "old")
    shutil.copy(damaged / "loss/c.0.0.0.0", damaged / "loss/c.0.0.0.1")
    assert grown(damaged, tmp_path / "new") == {"fits": 4}


def test_an_unfinished_store_gives_what_it_has(tmp_path):
    pb.run(study(tmp_path / "old").sel(points=[5]), progress=False)
    assert grown(tmp_path / "old", tmp_path / "new") == {"data": 20, "fits": 40, "profiles": 2}


def test_the_new_store_needs_the_old_one_no_longer(old, tmp_path):
    finished(tmp_path / "new", reuse=shutil.copytree(old, tmp_path / "old"))
    shutil.rmtree(tmp_path / "old")
    with computed() as counts:
        finished(tmp_path / "new")
    assert not counts


def test_another_seed_is_refused_before_a_store_is_made(old, tmp_path):
    with pytest.raises(StoreError, match="seed 1, not 2, so none of it can be reused"):
        study(tmp_path / "new", seed=2, reuse=old)
    assert not list(tmp_path.iterdir())
