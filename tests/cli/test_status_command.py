import pytest

import pbcm_dask as pb
from pbcm_dask.cli import main
from tests.small_study import files, finished, flat, study


@pytest.fixture
def status(capsys):
    def lines(store, *options):
        assert main(["status", str(store), *options]) == 0
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return lines


def test_status_shows_what_is_done_by_factor_and_only_reads(tmp_path, status):
    pb.run(study(tmp_path).sel(points=[5]), progress=False)
    before, lines = files(tmp_path), status(tmp_path)
    assert lines[0].endswith("crossfit, unfinished: 50% (32 of 64 cells)")
    assert "fit 50% (12 of 24 cells)" in lines
    assert lines[-3:] == ["points", "3 0% (0 of 32 cells)", "5 100% (32 of 32 cells)"]
    assert files(tmp_path) == before


def test_damage_shows_when_cells_are_checked(tmp_path, status):
    finished(tmp_path, [flat], points=(3,))
    (tmp_path / "loss/c.0.0.0.1").write_bytes(b"")
    assert "complete" in status(tmp_path)[0]
    lines = status(tmp_path, "--check")
    assert lines[0].endswith("unfinished: 90% (9 of 10 cells)")
    assert lines[1].startswith("Damaged cells: 1.")


def test_a_long_factor_is_cut_short(tmp_path, status):
    study(tmp_path, [flat], points=range(3, 33))
    assert status(tmp_path)[-1] == "10 more levels 0% (0 of 100 cells)"


def test_an_analysis_of_one_situation_has_a_status_too(tmp_path, status):
    pb.hypotheses(study().sel(points=3), tmp_path)
    assert status(tmp_path)[0].endswith("hypotheses, unfinished: 0% (0 of 1 cells)")


def test_a_missing_store_is_an_error(tmp_path, capsys):
    assert main(["status", str(tmp_path / "absent")]) == 2
    assert "does not exist" in capsys.readouterr().err
