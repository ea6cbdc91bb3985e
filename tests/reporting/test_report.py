import html
import json
import os
import re
import shutil
import subprocess

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.linear_model import LogisticRegression

import pbcm_dask as pb
from tests.plot import results


def prose(path):
    return html.unescape(re.sub("<[^>]*>", " ", path.read_text(encoding="utf-8")))


@pytest.fixture(scope="module")
def group_page(tmp_path_factory):
    return pb.report(results.group(), tmp_path_factory.mktemp("report") / "group.html")


def test_the_methods_give_ranges_nbs_seed_versions_and_references(group_page):
    methods = prose(group_page).partition(" Methods ")[2]
    for part in (
        "w1 in (0, 1.5) and w2 in (0, 1)",
        "4 to 5 points from each of 3 participants",
        "binomial noise (200 trials)",
        "60 (NBS)",
        "seed 1",
        f"NumPy {np.__version__}",
        "Assessing model mimicry",
        "Hierarchical Bayesian inference for concurrent model fitting",
    ):
        assert part in methods


def test_the_page_refers_to_nothing_outside_itself(group_page):
    tags = re.findall("<[^>]*>", group_page.read_text(encoding="utf-8"))
    sources = re.findall(r'(?:src|href)="([^"]{5})', "".join(tags))
    assert set(sources) == {"data:"}


def test_a_report_is_the_same_whatever_the_users_style_and_leaves_it_alone(tmp_path):
    plain = pb.report(results.murdock(), tmp_path / "a.html").read_bytes()
    figures = pyplot.get_fignums()
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        assert pb.report(results.murdock(), tmp_path / "b.html").read_bytes() == plain
        assert matplotlib.rcParams["font.size"] == 30
    assert pyplot.get_fignums() == figures


_INSPECT = """<script>onload = () => {
  const page = frames[0].document;
  document.body.textContent = JSON.stringify({
    scripts: page.querySelectorAll("script, [onerror]").length,
    images: [...page.images].map(image => image.naturalWidth),
    cells: [...page.querySelectorAll("td")].map(cell => cell.innerText),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}</script>"""


def test_a_narrow_browser_shows_every_plot_and_every_label_as_text(group_page, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    page = html.escape(group_page.read_text(encoding="utf-8"))
    frame = tmp_path / "frame.html"
    frame.write_text(
        f'<meta charset="utf-8">{_INSPECT}<iframe width="360" srcdoc="{page}"></iframe>', "utf-8"
    )
    off = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", *(f"--disable-{each}" for each in off)]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        browser,
        *flags,
        f"--user-data-dir={tmp_path / 'user'}",
        "--dump-dom",
        frame.as_uri(),
    ]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=90, check=True)
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", shown.stdout)[1]))
    assert seen["scripts"] == 0
    # 3 participants, 4 populations, 2 of intervals, differences, confusion and 4 parameters
    assert len(seen["images"]) == 15
    assert all(seen["images"])
    assert {*results.PEOPLE, *results.MODELS} <= {*seen["cells"]}
    assert seen["overflow"] == 0


def test_a_recoverys_report_names_its_best_rule(tmp_path):
    text = prose(pb.report(results.recovery(), tmp_path / "out.html"))
    assert "The best of 2 rules, k-NN, finds the true model" in text
    assert "on 30 or 60 data sets from each model (NBS)" in text


def test_a_crossfit_without_fits_says_so(tmp_path):
    results.lazy_crossfit(tmp_path / "run.zarr")
    page = pb.report(pb.open(tmp_path / "run.zarr", partial=True), tmp_path / "out.html")
    assert "Too many fits failed or are missing" in prose(page)


@pb.model(start=(0.5, 1), rate=(0, 1), shape=(0, 2))
def power(t, start, rate, shape):
    return start * (1 + rate * t) ** -shape


@pb.model(start=(0.5, 1), rate=(0, 1), floor=(0, 0.5))
def exponential(t, start, rate, floor):
    return floor + (start - floor) * np.exp(-rate * t)


def test_cepedas_forgetting_curves_with_unknown_sd_and_a_delay_of_0(reference_data, tmp_path):
    data = pd.read_csv(reference_data / "cepeda2009_forgetting.csv")
    options = {"x": "t_days", "y": "p_recall", "by": "experiment", "noise": pb.Gaussian()}
    with pytest.raises(pb.PbcmError, match="t_days=0"):
        pb.compare([pb.models.power, exponential], data, **options)
    minutes = np.where(data.experiment == "1", 5, 20)
    data["t_days"] = data.t_days.where(data.t_days > 0, minutes / 1440)
    result = pb.compare([power, exponential], data, **options, **results.QUICK)
    text = prose(pb.report(result, tmp_path / "cepeda.html"))
    assert result.winner.values.tolist() == ["cannot say", "cannot say", "power"]
    assert "sd unknown" in text
    assert "better than a constant" in text


@pb.model(threshold=(0.01, 0.3), slope=(0.5, 3))
def weibull(coherence, threshold, slope):
    return 1 - np.exp(-((coherence / threshold) ** slope)) / 2


@pb.model(gain=(1, 60))
def logistic(coherence, gain):
    return 1 / (1 + np.exp(-gain * coherence))


def test_roitman_and_shadlens_single_trials_by_monkey(reference_data, tmp_path):
    path = reference_data / "roitman_shadlen2002_trials.csv"
    columns = {"x": "coherence", "y": "correct", "by": "monkey"}
    pooled = pb.pool_trials(path, **columns)
    noise = pb.Binomial("trials")
    result = pb.compare([weibull, logistic], pooled, **columns, noise=noise, **results.QUICK)
    assert "6 points from each of 2" in prose(pb.report(result, tmp_path / "monkeys.html"))
    assert result.winner.values.tolist() == ["cannot say", "logistic"]

    trials = pd.read_csv(path).query("monkey == 2")
    peer = LogisticRegression(alpha=0, fit_intercept=False, tol=1e-10)
    gain = peer.fit(trials[["coherence"]], trials.correct).coef_.item()
    assert result.estimate.sel(model="logistic", parameter="gain")[1] == pytest.approx(gain, 1e-4)
