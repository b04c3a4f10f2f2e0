from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from designopt import DesignoptError
from designopt.files.tables import reading


@pytest.fixture(params=["short", "long"])
def read(request, tmp_path, monkeypatch):
    """A long file's numbers are parsed as it is read, and a short one's later: both must agree."""
    if request.param == "long":
        monkeypatch.setattr(reading, "LONG", 0)

    def read(text, *columns, encoding="utf-8", stated=None):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return reading.read_table(tmp_path / "t.csv", *columns, text=["id"], encoding=stated)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,x\n007,1200.5\n08,3\n",
        "\ufeffPlots, 2027\r\n\r\n ID ;X (m)\r\n007;1.200,5\r\n;\r\n08;3\r\n",
        'id\tx\n007\t"1,200.5"\n\n08\t3\n',
        "id,x\n007,1200.5\n08,3\nTotal,1203.5\n",
        "id,x\n007,1200.5\n# the second day\n\t\nid,x\n08,3\n",
        'id,x,note\r007,1200.5,"two\rlines"\r08,3,\r',
    ],
)
def test_tables_as_people_save_them(read, text):
    table = read(text, "id", "x")
    assert table.numbers("x").tolist() == [1200.5, 3]
    assert table.text("id").tolist() == ["007", "08"]


@pytest.mark.parametrize("cell", ["", "NaN", "inf", "abc", '"1,200"'])
def test_a_bad_or_ambiguous_number_names_its_row(read, cell):
    with pytest.raises(DesignoptError, match=r"t\.csv, row 4: x"):
        read(f"id,x\na,1\n\nb,{cell}\nc,2\n", "id", "x").numbers("x")


@pytest.mark.parametrize(
    "cells", [("03/04/2027", "13/04/2027"), ("4/3/27", "4/13/27"), ("3 Apr 2027", "20270413")]
)
def test_date_spellings(read, cells):
    values, kind = read("id,date\na,{}\nb,{}\n".format(*cells), "date").times("date", "date")
    assert (values.tolist(), kind) == ([20911, 20921], "date")


def test_an_ambiguous_date_is_refused(read):
    with pytest.raises(DesignoptError, match=r"row 2.*day or the month"):
        read("id,date\na,03/04/2027\nb,05/04/2027\n", "date").times("date")


@pytest.mark.parametrize(
    "cells",
    [
        ("2027041223", "2027041300"),
        ("202704122300", "20270413000000"),
        ("2027/04/13 1:00 AM GMT+2", "2027-04-13T00:00Z"),
        ("12 Apr 2027 23:00 CET", "13 Apr 2027"),
    ],
)
def test_date_times_an_hour_apart(read, cells):
    values, kind = read("id,date\na,{}\nb,{}\n".format(*cells), "date").times("date")
    assert values == pytest.approx([20921 - 1 / 24, 20921], abs=1e-9) and kind == "datetime"


def test_serial_dates_are_dates_where_dates_are_expected(read):
    table = read("time,date,day\n46510,46510,3\n46514,46514.25,4\n", "date")
    monday = (date(2027, 5, 3) - date(1970, 1, 1)).days
    assert table.times("date")[0].tolist() == [monday, monday + 4.25]
    assert table.times("time", "date")[0].tolist() == [monday, monday + 4]
    assert table.times("time")[1] == "number"
    with pytest.raises(DesignoptError, match=r"row 2.*a number, not a date"):
        table.times("day", "date")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unicode_text_from_excel(read, encoding):
    table = read("\ufeffid\tx\r\nTřeboň\t1,5\r\n林\t2\r\n", "id", "x", encoding=encoding)
    assert (table.text("id").tolist(), table.numbers("x").tolist()) == (["Třeboň", "林"], [1.5, 2])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Forêt", "ß", "½ m²", "Étang d\u2019Åsa", "°"])
def test_text_is_read_in_the_encodings_that_excel_saves(read, encoding, word):
    table = read(f"id;höhe\n{word};1,5\n", "id", "höhe", encoding=encoding)
    assert (table.text("id").tolist(), table.numbers("höhe").tolist()) == ([word], [1.5])


def test_any_other_encoding_is_named(read, caplog):
    text = "id,x\nTřeboň,1\n"
    assert read(text, "id", encoding="cp1250", stated="cp1250").text("id")[0] == "Třeboň"
    assert not caplog.text
    read(text, "id", encoding="cp1250")
    assert "read as Windows-1252, as in 'Tøeboò'" in caplog.text
    with pytest.raises(DesignoptError, match="is not UTF-8 text"):
        read(text, "id", encoding="cp1250", stated="utf-8")


def test_numbers_keep_every_digit(read):
    values = np.random.default_rng(0).normal(5e5, 1e5, 200).tolist()
    table = read("id,x\n" + "".join(f"a,{value!r}\n" for value in values), "x")
    assert table.numbers("x").tolist() == values


@pytest.mark.parametrize("code", ["-9999", "-999.0", "99999", "-3.4e38", "65535", "-99.9"])
def test_codes_for_no_data_are_refused_with_their_rows(read, code):
    table = read(f"id,x\na,113\nb,{code}\nc,1839\nd,640\ne,{code}\n", "x")
    with pytest.raises(DesignoptError, match=r"rows 3, 6: x is .*a code for no data"):
        table.numbers("x")


@pytest.mark.parametrize("values", [[113, 640, 999, 420], [-300, -99, 5, 80], [1, 2, 3, 5000]])
def test_real_values_are_no_codes(values):
    assert reading.read_table(pd.DataFrame({"x": values}), "x").numbers("x").tolist() == values


def test_a_workbook_gives_ids_and_dates_as_it_shows_them(tmp_path):
    book = openpyxl.Workbook()
    for row in ["id", "day"], [7, datetime(2027, 5, 3)]:
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = reading.read_table(tmp_path / "t.xlsx", "id")
    assert (table.text("id")[0], table.text("day")[0]) == ("007", "2027-05-03")


def test_an_open_quote_does_not_swallow_rows(read):
    with pytest.raises(DesignoptError, match="row 2 opens a quote"):
        read('id,x,note\na,1,"big oak\nb,2,\nc,3,\n', "id", "x")


def test_a_list_in_one_column_does_not_make_thousands_of_another(tmp_path):
    (path := tmp_path / "t.csv").write_text('x,soils\n52.123,"1,2"\n52.456,3\n')
    with pytest.raises(DesignoptError, match=r"row 2.*decimals or thousands"):
        reading.read_table(path, "x").numbers("x")


def test_true_numbers_stay_so_beside_decimal_commas(tmp_path):
    frame = pd.DataFrame({"id": [1.234, 2.5], "x": [1.234, "0,5"], "y": [1.234, 2.345]})
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Sites", startrow=2, index=False)
    table = reading.read_table(path, "x", "y", text=["id"])
    assert (table.numbers("x").tolist(), table.text("id")[0]) == ([1.234, 0.5], "1.234")
    for kind in "Float64", object:
        table = reading.read_table(frame.assign(x="0,5").astype({"y": kind}), "y")
        assert table.numbers("y").tolist() == [1.234, 2.345]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"PK\x03\x04\x00\x00", "not a table in text"),
        ("t.csv", b"id,xx\n", "did you mean 'xx'"),
        ("t.csv", b"id,x\na,1,5\n", "row 2: there are more cells"),
        ("t.xlsx", b"id,x\n", "not an xlsx workbook"),
        ("t.xls", b"", "save it as .xlsx"),
        ("t.gpkg", b"CREATE TABLE t ( id x )", "not read as a table"),
    ],
)
def test_files_that_are_no_such_table(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DesignoptError, match=message):
        reading.read_table(tmp_path / name, "id", "x")
