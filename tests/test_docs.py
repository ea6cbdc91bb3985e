"""The manual's code runs, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import pbcm_dask as pb
from pbcm_dask.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    shutil.copytree(ROOT / "examples", "examples")
    namespace = {"__name__": "a_page"}
    for block in blocks(page):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_the_reference_every_name():
    readme, reference = PAGES[0].read_text(), (ROOT / "docs" / "api.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in pb.__all__ if f"pb.{name}" not in reference] == []


def test_the_readmes_first_command_prints_what_the_readme_shows(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    readme = PAGES[0].read_text()
    assert main(shlex.split(re.search(r"(?m)^pbcm (.*)", readme)[1])) == 0
    assert re.search(r"^Verdict: .*", readme, re.MULTILINE)[0] in capsys.readouterr().out


def test_the_readmes_commands_need_nothing_that_powershell_5_lacks_and_ci_runs_its_tests():
    commands = re.findall(r"^```sh\n(.*?)^```", PAGES[0].read_text(), re.DOTALL | re.MULTILINE)
    assert not re.search(r"&&|\|\||\\\n", "".join(commands))
    assert next(each for each in commands if "pytest" in each) in (ROOT / ".ci/run").read_text()
