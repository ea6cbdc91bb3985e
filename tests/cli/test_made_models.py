import json
from pathlib import Path

import pytest

import pbcm_dask as pb
from pbcm_dask.cli import main
from pbcm_dask.cli.loading import load_model

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_tree_needs_only_its_file_and_the_data(capsys, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    command = "fit synthetic_recognition.csv --by id --json --models 2htm.eqn:Dn=Do,g=0.5"
    assert main(command.split()) == 0
    assert "2htm Dn=Do,g=0.5" in json.dumps(json.loads(capsys.readouterr().out))


def test_a_built_in_takes_numbers_after_a_colon():
    assert load_model("dual_process:4").parameters == ("d", "R", "c1", "c2", "c3")
    assert load_model("weibull:0.1,2,0.5").settings == pb.models.weibull(0.1, 2, 0.5).settings
    with pytest.raises(pb.PbcmError, match="weibull:LOW,HIGH,GUESS"):
        load_model("weibull")
