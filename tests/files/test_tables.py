import pytest

from designopt import DesignoptError
from designopt.files import tables


@pytest.fixture(params=["small", "large"])
def read(request, tmp_path, monkeypatch):
    """Small files go through the csv module and large ones through pandas: both must agree."""

    def read(text, *columns):
        if request.param == "large":
            monkeypatch.setattr(tables, "SMALL", len(text.replace("\r", "")) - 3)
        (tmp_path / "t.csv").write_bytes(text.encode())
        return tables.read_table(tmp_path / "t.csv", *columns, text=["id"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,x\n007,1200.5\n08,3\n",
        "\ufeffPlots, 2027\r\n\r\n ID ;X (m)\r\n007;1.200,5\r\n;\r\n08;3\r\n",
        'id\tx\n007\t"1,200.5"\n\n08\t3\n',
        "id,x\n007,1200.5\n08,3\nTotal,1203.5\n",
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
