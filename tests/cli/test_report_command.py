import pytest

import pbcm_dask as pb
from pbcm_dask.cli import main
from tests.plot import results


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_saved_result_gives_the_page_that_the_original_does(tmp_path):
    results.murdock().to_netcdf("murdock.nc", engine="scipy")
    assert main(["report", "murdock.nc"]) == 0
    original = pb.report(results.murdock(), "original.html")
    assert (tmp_path / "murdock.html").read_bytes() == original.read_bytes()


def test_a_store_is_reported_once_it_is_finished(tmp_path, capsys):
    fits = results.lazy_crossfit("run.zarr")
    assert main(["report", "run.zarr/"]) == 2
    assert "unfinished" in capsys.readouterr().err
    assert not (tmp_path / "run.html").exists()

    pb.run(fits, progress=False)
    assert main(["report", "run.zarr/", "-o", "page.html"]) == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    for part in ("k-NN finds the true model", "nl (1000, 10)", "10 trials", "by least squares"):
        assert part in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.zarr", "does not exist"),
        ("data.csv", "use pbcm compare --report"),
        ("folder", "neither a store nor a saved result"),
        ("cut.nc", "neither a store nor a saved result"),
        ("whole.nc -o whole.nc", "is no report"),
    ],
)
def test_what_is_no_result_or_no_place_for_a_page_is_refused(arguments, message, tmp_path, capsys):
    (tmp_path / "data.csv").write_text("t,y\n1,0.5\n")
    (tmp_path / "folder").mkdir()
    results.murdock().to_netcdf("whole.nc", engine="scipy")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "whole.nc").read_bytes()[:9000])
    assert main(["report", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
