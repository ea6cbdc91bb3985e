import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from pbcm_dask.reading.sources import read_table
from pbcm_dask.vocabulary.errors import InputError

NAMES = ["recall", "delay", "subject"]
COLUMNS = {"subject": list("bbaa"), "Delay": [1, 3, 1, 3], "recall": [0.9, None, 0.8, 0.5]}
FRAME = pd.DataFrame(COLUMNS)
ARRAY = xr.DataArray([[0.9, np.nan], [0.8, 0.5]], [("subject", ["b", "a"]), ("delay", [1, 3])])
SOURCES = {
    "dict": COLUMNS,
    "frame": FRAME,
    "nullable": FRAME.convert_dtypes(),
    "categorical": FRAME.astype("category"),
    "strings": FRAME.astype(str),
    "indexed": FRAME.set_index(["subject", "Delay"]),
    "repeated index": FRAME.set_axis([0, 1, 0, 1]),
    "unnamed array": ARRAY,
    "dataset": xr.Dataset({"recall": ARRAY, "unrelated": ("other", [1, 2, 3])}),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_kind_of_data_gives_one_table(kind):
    table = read_table(SOURCES[kind], NAMES)
    assert table.labels("subject").tolist() == list("bbaa")
    assert table.predictor("delay").tolist() == [1, 3, 1, 3]
    assert_array_equal(table.numbers("recall"), [0.9, np.nan, 0.8, 0.5])


def test_a_row_is_named_as_its_owner_knows_it():
    assert read_table(FRAME.iloc[2:], NAMES).where(1) == "data, index 3"
    assert read_table(ARRAY, NAMES).where(2) == "data, at subject=a, delay=1"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.ones((3, 3)), "not ndarray"),
        (COLUMNS | {"recall": [1]}, "one length"),
        (FRAME.iloc[:0], "no data"),
        (FRAME.drop(columns="subject"), "no column is called 'subject'"),
        (xr.Dataset({"recall": ("delay", [1]), "subject": [1, 2]}), "varies along 'subject'"),
    ],
)
def test_data_that_are_no_table_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data, NAMES)
