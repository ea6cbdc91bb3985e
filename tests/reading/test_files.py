import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from pbcm_dask.reading.files import MOST_BYTES
from pbcm_dask.reading.sources import read_table
from pbcm_dask.vocabulary.errors import InputError

NAMES = ["recall", "delay", "subject"]
CLEAN = "subject,delay,recall\nJürgen,1,0.94\nJürgen,3,\nZoë,6,0.4\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [["subject", "delay", "recall"], ["Jürgen", 1, 0.94], ["Jürgen", 3, None], ["Zoë", 6, 0.4]]
SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "a title that mentions the columns": "recall, by subject, and delay\n\n" + SEMICOLONS,
    "a title with an open quote": 'The 12" screen\n' + CLEAN,
    "a separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\nZ", "\n\n  \n,,\nNA,NA,NA\nZ") + ",,\n",
    "NA": CLEAN.replace("3,", "3,NA"),
    "a header in other case": CLEAN.replace("subject,delay", " Subject , DELAY "),
    "spaces around labels": CLEAN.replace("Jürgen,3", " Jürgen\xa0,3"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "trailing separators": CLEAN.replace("\n", ",\n").replace("recall,", "recall"),
    "a comma in another column's name": SEMICOLONS.replace("\n", ";rt (s, log)\n"),
    "a header cell of two lines": CLEAN.replace("\n", ',"a\nb"\n'),
    "write.csv": '"","subject","delay","recall"\n"1","Jürgen",1,0.94\n"2","Jürgen",3,NA\n'
    '"3","Zoë",6,0.4\n',
    "write.table": '"subject" "delay" "recall"\n"4" "Jürgen" 1 0.94\n"7" "Jürgen" 3 NA\n'
    '"9" "Zoë" 6 0.4\n',
    "write.table unquoted": "subject\tdelay\trecall\n1\tJürgen\t1\t0.94\n2\tJürgen\t3\tNA\n"
    "3\tZoë\t6\t0.4\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "recall.csv").write_bytes(text.encode(encoding))
        return tmp_path / "recall.csv"

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "recall.xlsx")
        return tmp_path / "recall.xlsx"

    return save


def assert_clean(path):
    table = read_table(path, NAMES)
    assert table.labels("subject").tolist() == ["Jürgen", "Jürgen", "Zoë"]
    assert table.predictor("delay").tolist() == [1, 3, 6]
    assert_array_equal(table.numbers("recall"), [0.94, np.nan, 0.4])


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_gives_the_clean_result_however_it_is_laid_out(saved, form):
    assert_clean(saved(SAVED_AS[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252", "mac-roman"])
def test_a_file_gives_the_clean_result_in_any_encoding(saved, encoding):
    assert_clean(saved(CLEAN, encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_a_file_is_read(saved, encoding):
    text = "subject,delay,recall\n" + f"{'1' * 100},1,0.5\n" * 2000 + "René,1,0.5\n"
    assert read_table(saved(text, encoding), NAMES).labels("subject")[-1] == "René"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "recall.csv is empty"),
        ("delay,recall\n", "no rows"),
        ("Title\ndelay,recal\n1,0.5\n", "line 2: no column is called 'recall'.*'delay', 'recal'"),
        ("delay,recall,recall\n1,0.5,0.6\n", "line 1: 2 columns are called 'recall'"),
        ("Title\n\ndelay,recall\n1,0.9\n\nabout 3,0.5\n", "line 6: 'delay' is 'about 3'"),
        ("delay,recall\n1,94%\n", "line 2: 'recall' is '94%'.*0.94"),
        ("delay,recall\n1,#DIV/0!\n", "line 2: 'recall' is '#DIV/0!'"),
        ("delay,recall\n1,Inf\n", "line 2: 'recall' is 'Inf'"),
        ("delay;recall\n1,440;1\n", "line 2: 'delay' is 1,440.*thousands"),
        ("delay;recall\n1,440;0.5\n", "line 2: 'delay' is 1,440.*thousands"),
        ("delay;recall\n1.440;0,5\n", "line 2: 'delay' is 1.440.*thousands"),
        ("delay,recall\n1,0,94\n2,0,77\n", "line 2: '1,0,94' does not match"),
        ("delay,recall,note\n1,0.9,\n2,0,77,\n", "line 3: '2,0,77,' does not match"),
        ("delay,recall\n1,0.9,100\n3,0.7,100\n", "line 2: .* Give each column a name"),
        ("delay,recall,trials\n1,0.9,100\n3,100\n", "line 3: '3,100' does not match"),
        ('delay,recall,note\n1,0.9,"ok\n3,0.7,\n', "line 2: .*quotation marks"),
        ("who,delay,recall\na,1,0.5\na,3,0.3\nMean,2,0.4\n", "line 4: 'Mean' seems to sum up"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(saved, text, message):
    def read():
        table = read_table(saved(text), ["recall", "delay"])
        return table.numbers("recall"), table.predictor("delay")

    with pytest.raises(InputError, match=message):
        read()


def test_other_numbers_settle_that_a_comma_is_decimal(saved):
    table = read_table(saved("delay;recall\n1,440;0,5\n"), ["recall", "delay"])
    assert table.predictor("delay").tolist() == [1.44]


def test_an_exact_name_wins_over_one_in_other_case(saved):
    table = read_table(saved("N,n\n1,TRUE\n2,FALSE\n"), ["n", "N"])
    assert (table.numbers("N").tolist(), table.numbers("n").tolist()) == ([1, 2], [1, 0])


def test_text_that_resembles_a_number_or_a_gap_stays_text(saved):
    table = read_table(saved("cue,y\nna,1\n1_2,1\nNone,1\nNA,1\n"), ["y", "cue"])
    assert table.predictor("cue").tolist() == ["na", "1_2", "None", ""]


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(workbook):
    shifted = [[None, *row] for row in ROWS]
    assert_clean(workbook(notes=[["recall"]], data=[[], ["A title"], [], *shifted]))


def test_a_workbook_keeps_numbers_and_text_as_labels(workbook):
    path = workbook(data=[ROWS[0], [7, 1, 1], ["007", 1, 1], [1.5, 1, 1]])
    assert read_table(path, NAMES).labels("subject").tolist() == ["7", "007", "1.5"]


def test_a_workbook_error_is_not_taken_for_a_missing_value(workbook):
    with pytest.raises(InputError, match="sheet 'data', row 6: 'recall' is '#DIV/0!'"):
        read_table(workbook(data=[[], *ROWS, ["Zoë", 9, "#DIV/0!"]]), NAMES).numbers("recall")


def test_two_sheets_with_the_columns_are_refused(workbook):
    with pytest.raises(InputError, match="sheets 'pilot', 'main'"):
        read_table(workbook(pilot=ROWS, main=ROWS), NAMES)


@pytest.mark.parametrize("name", ["recall.csv", "recall.xlsx"])
def test_a_file_of_another_kind_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    with pytest.raises(InputError, match="Save it"):
        read_table(tmp_path / name, NAMES)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv", NAMES)


def test_a_file_past_the_limit_is_refused(saved):
    with (path := saved(CLEAN)).open("ab") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(InputError, match="limit is 50,000,000"):
        read_table(path, NAMES)


def test_a_sheet_past_the_limit_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["Z200000"] = "stray"
    book.save(tmp_path / "recall.xlsx")
    with pytest.raises(InputError, match="spans 5,200,000 cells"):
        read_table(tmp_path / "recall.xlsx", NAMES)
