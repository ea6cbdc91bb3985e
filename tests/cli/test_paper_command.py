from contextlib import nullcontext

import pytest

import pbcm_dask as pb
from pbcm_dask.cli import main, workers


@pytest.fixture(autouse=True)
def threads(monkeypatch):
    """Starting processes takes seconds, and has tests of its own."""
    monkeypatch.setattr(workers, "started", lambda options: nullcontext())


def test_a_study_prints_its_findings_draws_its_figures_and_resumes(tmp_path, capsys):
    store, out = tmp_path / "store", tmp_path / "figures"
    command = ["paper", "grammar", "--quick", "--store", str(store)]
    assert main([*command, "--seed", "3", "--out", str(out)]) == 0
    first = capsys.readouterr()
    assert "seed 3" in first.out
    assert "100%" in first.err
    assert all(name in first.out for name in [*pb.classifiers.paper(), "Smooth", "Learned"])
    drawn = {path.stem for path in out.glob("*.png")}
    assert drawn == {"figure-1", "figure-3", "figure-6", "appendix-b-CC-PARSER"}

    def written():
        return {path: path.stat().st_mtime_ns for path in store.rglob("*") if path.is_file()}

    before = written()
    assert main(command) == 0
    assert capsys.readouterr().out == first.out
    assert written() == before

    assert main([*command, "--seed", "4"]) == 2
    assert "seed 3, not 4" in capsys.readouterr().err


def test_the_artificial_study_stands_beside_the_papers_tables(tmp_path, capsys):
    assert main(["paper", "artificial", "--quick", "--seed", "1", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert all(f"Table {number}:" in printed for number in (2, 3, 4, 5))
    assert "/76.12" in printed
    assert (tmp_path / "figure-2.png").exists()


def test_a_cluster_needs_a_store_that_it_can_see(capsys):
    assert main(["paper", "all", "--cluster", "queue.yaml"]) == 2
    assert "--store" in capsys.readouterr().err
