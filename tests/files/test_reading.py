import pandas as pd
import pytest

from designopt import DesignoptError
from designopt.files.tables import reading


@pytest.fixture(params=["small", "large"])
def read(request, tmp_path, monkeypatch):
    """Small files go through the csv module and large ones through pandas: both must agree."""

    def read(text, *columns, encoding="utf-8"):
        content = text.encode(encoding)
        if request.param == "large":
            monkeypatch.setattr(reading, "SMALL", len(content) - 2)
        (tmp_path / "t.csv").write_bytes(content)
        return reading.read_table(tmp_path / "t.csv", *columns, text=["id"])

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


def test_serial_dates_are_numbers_and_never_pass_for_dates(read):
    table = read("id,date\na,46510\nb,46514\n", "date")
    assert table.times("date")[1] == "number"
    with pytest.raises(DesignoptError, match=r"row 2.*a number, not a date"):
        table.times("date", "date")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unicode_text_from_excel(read, encoding):
    table = read("\ufeffid\tx\r\nTřeboň\t1,5\r\n林\t2\r\n", "id", "x", encoding=encoding)
    assert (table.text("id").tolist(), table.numbers("x").tolist()) == (["Třeboň", "林"], [1.5, 2])


def test_a_legacy_encoding_is_read_until_a_cell_that_is_used_would_be_wrong(read):
    text = "id;x (µm);cover;höhe\na;1,5;pré;1\nb;2;heath;2\n"
    table = read(text, "id", "x", encoding="cp1252")
    assert (table.text("id").tolist(), table.numbers("x").tolist()) == (["a", "b"], [1.5, 2])
    for use in table.text, lambda column: table.matches(column, ["heath"]):
        with pytest.raises(DesignoptError, match="row 2: cover is not UTF-8"):
            use("cover")
    with pytest.raises(DesignoptError, match="header is not UTF-8"):
        table.numbers("höhe")


def test_an_open_quote_does_not_swallow_rows(read):
    with pytest.raises(DesignoptError, match=r"never closes|inside string"):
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
        ("t.csv", b"id,x\na,1,5\n", "row 2 has more cells"),
        ("t.xlsx", b"id,x\n", "not an xlsx workbook"),
        ("t.xls", b"", "save it as .xlsx"),
        ("t.gpkg", b"CREATE TABLE t ( id x )", "not read as a table"),
    ],
)
def test_files_that_are_no_such_table(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DesignoptError, match=message):
        reading.read_table(tmp_path / name, "id", "x")
