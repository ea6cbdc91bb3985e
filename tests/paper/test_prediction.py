import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import pbcm_dask as pb
from pbcm_dask.cli import main
from pbcm_dask.models import GPE, PPM3, PPM1a
from pbcm_dask.paper.prediction import prediction

QUICK = {"replicates": 30, "seed": 1}
MODELS = [model.using(c=0.2, S=0.9) for model in (PPM1a, PPM3)]


def synthetic_table(seed, rows=9):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"gap": rng.uniform(1, 48, rows), "retention": rng.uniform(24, 900, rows)})
    table["second"] = np.where(np.arange(rows) % 3, 12, np.nan)
    table["st"] = rng.uniform(0.7, 1.2, rows)
    return table.assign(performance=equation_3(table, 0.3) + rng.normal(0, 0.02, rows))


def equation_3(table, d):
    days = (table.gap + table.second.fillna(0) + table.retention) / 24
    return 0.9 * (2 + table.second.notna()) ** (0.2 * table.st) * days ** (-d * table.st)


@pytest.fixture(scope="module")
def tables():
    return {"one": synthetic_table(1), "two": synthetic_table(2, 8)}


@pytest.fixture(scope="module")
def result(tables):
    options = {"gaps": ["gap", "second"], "unit": "hours", "stability": "st"}
    return prediction(tables, MODELS, noise=pb.Gaussian(0.02), **options, **QUICK)


def test_fit_and_validation_match_a_scipy_loop(tables, result):
    for name, table in tables.items():
        found = result.sel(dataset=name, model="PPM3")
        for prefix, fitted, scored in [("", table, table), ("cv_", table[::2], table[1::2])]:
            fit = optimize.least_squares(lambda d, t=fitted: equation_3(t, d) - t.performance, 0.5)
            predicted = equation_3(scored, fit.x)
            rmsd = np.sqrt(np.mean((predicted - scored.performance) ** 2))
            r2 = stats.pearsonr(predicted, scored.performance).statistic ** 2
            assert [found[f"{prefix}rmsd"], found[f"{prefix}r2"]] == pytest.approx([rmsd, r2], 1e-4)


def test_points_and_criteria_are_totalled(result):
    bic = result.score.sel(criterion="bic").values
    assert result.total.sel(criterion="bic").values == pytest.approx(bic[0] + bic[1])
    assert result.total.sel(criterion="rmsd").isnull().all()
    assert "totals of the criteria: 9/8 points" in pb.summary(result)


def test_the_built_in_scale_follows_a_measure_that_is_no_proportion():
    table = pd.DataFrame({"gap": [1, 2, 4, 1, 2, 4], "retention": [1, 1, 1, 9, 9, 9]})
    table["performance"] = 300 * (table.gap + table.retention) ** -0.2
    found = prediction(table, [GPE, MODELS[1]], noise=pb.Gaussian(20), **QUICK)
    assert found.rmsd.sel(model="GPE").item() < 1e-3


def test_without_files_the_command_says_that_its_data_are_synthetic(capsys):
    arguments = "paper prediction --models PPM1a PPM3 --trials 20 --replicates 30 --seed 1"
    assert main(arguments.split()) == 0
    printed = capsys.readouterr().out
    assert "synthetic, drawn from PPM3" in " ".join(printed.split())
    assert "18/18 points" in printed


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("0,5,0.5", [], "line 3: 'gap' is 0. A gap is above 0. If 0 stands for massed"),
        ("-1,5,0.5", ["--massed", "0.1"], "line 3: 'gap' is -1"),
        ("1,,0.5", [], "line 3: 'retention' is empty"),
        ("1,5,50", ["--trials", "10"], "line 3: 'performance' is 50"),
        ("1,5,0.5", ["--unit", "years"], "unit must be one of"),
        ("1,5,0.5", ["--massed", "0"], "massed must be a time above 0"),
        ("1,5,0.5", ["--stability", "st"], "no column is called 'st'"),
    ],
)
def test_a_bad_file_is_refused_by_line(tmp_path, capsys, row, options, message):
    (file := tmp_path / "a.csv").write_text(f"gap,retention,performance\n1,2,0.9\n{row}\n")
    assert main(["paper", "prediction", str(file), *options]) == 2
    assert message in capsys.readouterr().err


def test_a_file_that_gaps_swallowed_is_not_replaced_by_synthetic_data(capsys):
    assert main(["paper", "prediction", "--gaps", "gap", "mine.csv"]) == 2
    assert "no file" in capsys.readouterr().err
