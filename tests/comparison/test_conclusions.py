import json

import pandas as pd
import pytest

import pbcm_dask as pb
from pbcm_dask.comparison.conclusions import concluded
from pbcm_dask.reporting.export import as_json
from pbcm_dask.reporting.report_files import load, save
from tests.plot import results


@pytest.mark.parametrize("result", [results.murdock, results.group])
def test_json_and_csv_carry_every_note_of_the_summary(result, tmp_path):
    notes = " ".join(pb.summary(result()).split()).partition(" Notes - ")[2]
    notes = notes.partition(" Method:")[0].split(" - ")
    assert any("clipped" in note for note in notes)
    assert json.loads(as_json(result()))["cautions"].splitlines() == notes
    assert pd.read_csv(pb.to_csv(result(), tmp_path / "a.csv")).cautions[0].splitlines() == notes


def test_a_groups_verdict_is_stored_with_its_reason():
    found = json.loads(as_json(results.group()))
    assert found["group_winner"] == results.group().group_winner == "cannot say"
    assert f"because {found['group_reason']}." in " ".join(pb.summary(results.group()).split())


def test_a_selection_gets_conclusions_of_its_own():
    alike = concluded(results.group().isel(who=[0, 1] * 4))
    assert (alike.group_winner.item(), alike.group_reason.item()) == (results.MODELS[1], "")
    assert not {"group_winner", "share"} & concluded(results.group().isel(who=0)).keys()


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
def test_a_saved_result_is_printed_and_not_decided_again(name, tmp_path):
    result = results.group()
    result = result.assign(cautions=result.cautions.copy(data="Décidé.\nOnce."))
    assert "- Décidé.\n- Once." in pb.summary(load(save(result, tmp_path / name)))


def test_a_fit_stores_its_cautions():
    rising = pb.fit(pb.models.exponential, [1, 2, 3], [0.2, 0.4, 0.6])
    assert "sits on a bound of its range: w2" in rising.cautions.item()
