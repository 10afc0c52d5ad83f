import pytest
from untyped import cells, grid, saved

from assay.core.errors import AssayError
from assay.io import Expected, ReadOptions, read

pytestmark = pytest.mark.usefixtures("folder")
TABLE = "name,qty,price\nbolt,2,9.5\nnut,3,4.0\nrod,7,1.25\n"
CELLS = ["name/qty/price", "bolt/2/9.5", "nut/3/4.0", "rod/7/1.25"]


@pytest.mark.parametrize(
    "above",
    [
        "Stock list\n",
        "Stock\n",
        "Stock list,,\n,,\n",
        "\n\n",
        "Stock, by part\n\n",
        "Stock, by part, in March\n",
        "Stock, by part, in March, final, v2\n",
        '"Stock\nlist",,\n',
        "# Exported: 2023-05-23\n# Source: a, b, c\n",
        "// note\n",
        "Exported,2023-05-23\nRows,3\n",
        "Exported:,2023-05-23,\nBy:,Ann,\n\n",
        "2023\n",
        "lat,lon,height,zone\n53.9,-1.1,17,GMT\n\n",
        "Stock list\n==========\n",
        ",Stock list,\n",
        "Part,Figures,\n",
        "sep=,\n",
        "a line; with; semicolons\n",
        "".join(f"Remark number {n}\n" for n in range(40)),
    ],
)
def test_what_stands_above_the_header_is_skipped_and_kept(above):
    assert cells(above + TABLE) == CELLS
    batch = grid(above + TABLE)
    assert "".join(text for _, text in batch.skipped).replace("\n", "") == "".join(
        filter(lambda s: s.strip(","), above.split("\n"))
    )
    assert batch.line_numbers.to_list() == [above.count("\n") + n for n in (2, 3, 4)]
    assert batch.row_numbers.to_list() == [1, 2, 3]


@pytest.mark.parametrize(
    "below",
    [
        "Total,12,14.75\n",
        "TOTAL:,12,\n",
        ",,\nGrand total,,$14.75\n",
        ",12,14.75\n",
        "Summe,12,14.75\nAverage,4,4.92\n",
        "Total,12,14.75\n\nSource: the stores, 2023\n",
        "* provisional\n",
        "\nFigures are for March only\n",
        "Note: prices are net, and in euros, as of March, 2023\n",
        "(3 rows)\n",
        "# end\n",
        "```\n",
    ],
)
@pytest.mark.parametrize("size", [1, 1 << 20])
def test_totals_and_notes_below_are_skipped(below, size):
    assert cells(TABLE + below, size=size) == CELLS
    assert [text for _, text in grid(TABLE + below).skipped] == [line for line in below.split("\n") if line.strip(",")]


@pytest.mark.parametrize(
    "last",
    [
        "Total,5,2.5",
        "Total Recall,5,2.5",
        "washer,12,14.75",
        "washer,,",
        "washer",
        "hex bolt long,,",
        ",5,",
        "Average,1,9",
        "*star,1,2",
        "#8 screw,1,2",
    ],
)
def test_a_last_row_that_may_be_data_stays(last):
    batch = grid(f"{TABLE}{last}\n")
    assert (batch.frame.height, batch.skipped) == (4, [])


def test_a_total_that_does_not_add_up_is_pointed_out():
    assert "Line 5" in grid(TABLE + "Total,5,2.5\n").notes[0]


def test_a_total_is_found_below_more_rows_than_are_remembered(monkeypatch):
    monkeypatch.setattr("assay.io.body._KEPT_CELLS", 10)
    batch = grid("k,n\n" + "a,2\nb,3\n" * 2000 + "Total,10000\n", size=999)
    assert (batch.frame.height, batch.skipped) == (4000, [(4002, "Total,10000")])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("country,1990,1991,1992\nPeru,1.5,2,3\nChad,4,5,6\n", "country/1990/1991/1992"),
        ("land,2020\nPeru,15\nChad,4\n", "land/2020"),
        ("shop,2024-01-31,2024-02-29\nA,1,2\nB,3,4\n", "shop/2024-01-31/2024-02-29"),
        ("shop,Jan 2024,Feb 2024\nA,1,2\nB,3,4\n", "shop/Jan 2024/Feb 2024"),
        ("area,0-14,15-64,65+\nA,1,2,3\nB,3,4,5\n", "area/0-14/15-64/65+"),
        ("0,1,2\n0.5,1.5,2.5\n3.5,4.5,5.5\n", "0/1/2"),
        ("name,1,2,3\nann,5,3,4\nbob,1,1,2\n", "name/1/2/3"),
        ("id,10,20,50\n1,5,3,4\n2,1,1,2\n", "id/10/20/50"),
        (",a\n0,x\n1,y\n", "column_1/a"),
        (",a,b\n0,1,2\n1,3,4\n", "column_1/a/b"),
        ("a,a,,b\n1,2,3,4\n", "a/a_2/column_3/b"),
        (" a , b \n1,2\n", "a/b"),
        ("# x,y\n1,2\n3,4\n", "x/y"),
        ("#,y\n1,2\n3,4\n", "#/y"),
        ("% done,y\n1,2\n3,4\n", "% done/y"),
        ("who,where\nann,york\n", "who/where"),
        ("a,b\n", "a/b"),
        ("Quarterly report\nhalo,canker,rain\nabsent,,\nabsent,,\n", "halo/canker/rain"),
        ("a,b\n\nx,name\ny,z\n", "a/b"),
        ("# Exported: today\n# By: me\nwho\nann\n", "who"),
        ("Quarterly report\nsky,wind\nclear,low\n", "sky/wind"),
        ("Station,York,UK\nLat,53.9,N\nday,t,rain,sun\n1,2,3,4\n2,3,4,5\n", "day/t/rain/sun"),
        ('"x","y"\n"1",5,6\n"2",7,8\n', "column_1/x/y"),
        ("Title\n\na,b\n", "a/b"),
        ("m,s,g\n1,2,3\n4,5,6\n", "m/s/g"),
        ("a,b,c,d\n1,,,\n2,,,\n3,4,5,6\n", "a/b/c/d"),
        ("k,v\nNA,None\nEU,Full\n", "k/v"),
        ("Exported,2023-05-23\n\nwho,age\nann,3\nbob,4\n", "who/age"),
        ("Region,2020,,2021,\n,Q1,Q2,Q1,Q2\nN,1,2,3,4\nS,5,6,7,8\n", "Region/2020 Q1/2020 Q2/2021 Q1/2021 Q2"),
        (
            ",Sales,,Cost,\nshop,2020,2021,2020,2021\nN,1,2,3,4\nS,5,6,7,8\n",
            "shop/Sales 2020/Sales 2021/Cost 2020/Cost 2021",
        ),
        ("Who,Age,Score,\n,,Maths,Art\nann,9,2,3\nbob,8,6,7\n", "Who/Age/Maths/Art"),
        ("g,x,x,y,y\ng,min,max,min,max\na,1,2,3,4\nb,5,6,7,8\n", "g/x min/x max/y min/y max"),
    ],
)
def test_headers(text, names):
    assert cells(text)[0] == names


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,6\n",
        "0,1,2\n3,4,5\n",
        "1,2\n",
        "5\n6\n7\n",
        "5.1,3.5,setosa\n4.9,3.0,setosa\n",
        "ann,30\nbob,41\n",
        "ann,1999\nbob,2001\n",
        "2024-01-31,a\n2024-02-01,b\n",
        "1,,\n2,a,b\n3,c,d\n",
        "1,?,3\n4,5,6\n7,8,9\n",
        "9,2,oops,4\n5,6,7,8\n1,2,3,4\n",
        "p,x,s\ne,x,y\np,b,s\n",
        "ann@a.example,york\nbob@a.example,hull\n",
        "#ff0000,1\n#00ff00,2\n",
    ],
)
def test_a_first_row_of_data_is_not_a_header(text):
    found = cells(text)
    assert found[0].startswith("column_1")
    assert found[1:] == text.replace(",", "/").splitlines()


def test_a_matrix_has_numbers_for_names():
    assert read(saved(",16.5,17.25,18\n71,4,0,1\n70,0,5,2\n69,1,1,2\n")).frame.columns[1:] == ["16.5", "17.25", "18"]
    assert read(saved(",16.5,17.25,18\n71,14,15,19\n70,10,15,22\n69,11,12,20\n")).frame.height == 4


def test_a_title_above_a_table_without_header():
    assert cells("My readings\n1,2,3\n4,5,6\n") == ["column_1/column_2/column_3", "1/2/3", "4/5/6"]


@pytest.mark.parametrize("units", [",kg,$", "-,[kg],[$]", ",(kg),($)", "unit,kg,$"])
def test_a_row_of_units_goes_into_the_schema(units):
    loaded = read(saved(TABLE.replace("\n", f"\n{units}\n", 1)))
    assert [column.unit for column in loaded.schema] == [None, "kg", "$"]
    assert (loaded.frame["qty"].to_list(), loaded.skipped) == ([2, 3, 7], [(2, units)])


@pytest.mark.parametrize("first", ["m,,", "pin,n/a,-", "pin,lots,", "g,unknown,unknown"])
def test_a_first_row_with_gaps_is_not_units(first):
    assert len(cells(TABLE.replace("\n", f"\n{first}\n", 1))) == 5


def test_a_missing_marker_is_not_a_unit():
    assert cells("ibu\nN/A\n18\n65\n") == ["ibu", "N/A", "18", "65"]


def test_every_row_is_accounted_for():
    batch = grid("t\n\na,b\n1,2\n\n,\n3,4,5\na,b\n6\n  \n7,8\n")
    assert batch.frame.rows() == [("1", "2"), ("6", None), ("7", "8")]
    assert (batch.row_numbers.to_list(), batch.line_numbers.to_list()) == ([1, 5, 7], [4, 9, 11])
    assert batch.malformed.rows() == [(7, 4, "3 fields where the table has 2", "3,4,5")]
    assert (batch.rows_read, batch.empty_rows, batch.skipped) == (7, 3, [(1, "t"), (8, "a,b")])


@pytest.mark.parametrize("short", ["5,2.5", "pin,red"])
def test_a_short_row_that_is_shifted_is_set_aside(short):
    assert grid(TABLE + short + "\npin,1,1\n").malformed["text"].to_list() == [short]


def test_a_shift_among_labels_is_seen():
    assert grid("a,b,c\nann,york,red\nbob,leeds,blue\ncy,red\n").malformed["line"].to_list() == [4]


@pytest.mark.parametrize("long", [2, 3, 20])
def test_many_malformed_rows_are_refused_by_the_first(long):
    with pytest.raises(AssayError, match=r"t\.csv: line 4: 3 fields"):
        grid("a,b\n1,2\n3,4\n" + "5,6,7\n" * long)


def test_rows_all_longer_than_the_header_are_refused():
    with pytest.raises(AssayError, match="line 2"):
        grid("a,b\n1,x,3\n4,y,6\n7,z,9\n")


def test_one_row_in_a_hundred_may_be_set_aside():
    assert grid("a,b\n" + "1,2\n" * 198 + "5,6,7\n" * 2).malformed.height == 2


def test_overrides():
    assert cells("tea,jam,\ntea,,\negg,tea,ham\n", no_header=True)[1:] == ["tea/jam/", "tea//", "egg/tea/ham"]
    assert cells("Readings\n1,2,3\n4,5,6\n", no_header=True)[1:] == ["1/2/3", "4/5/6"]
    assert cells("x;y,z\n1;2,3\n", delimiter=",") == ["x;y/z", "1;2/3"]
    assert cells("x\ty\n1\t2\n", delimiter="\\t") == ["x/y", "1/2"]
    assert cells("a,b\n1,2\n", no_header=True) == ["column_1/column_2", "a/b", "1/2"]
    assert cells("a,b\n\n1,2\n3,4\n", header_row=3) == ["1/2", "3/4"]
    assert cells("junk\n" * 500 + "a;b\n3;4\n", header_row=501) == ["a/b", "3/4"]
    with pytest.raises(AssayError, match="line 9"):
        grid(TABLE, header_row=9)


def trained(text, **options):
    loaded = read(saved(text, "old.csv"), ReadOptions(**options))
    return Expected(loaded.schema, loaded.reading)


@pytest.mark.parametrize(
    "new",
    [
        "Title\n\nname;qty;price\npin;1;2\n",
        " NAME ,Qty,P rice\npin,1,2\n",
        "pin,1,2\n",
        "name qty price\npin 1 2\n",
        "x,y,z\nname,qty,price\npin,1,2\n",
    ],
)
def test_replay_finds_the_layout_anew(new):
    assert cells(new, expected=trained("t\n" + TABLE, header_row=2, delimiter=",")) == [CELLS[0], "pin/1/2"]


def test_replay_settles_what_the_new_file_leaves_open():
    assert cells("cy,hull\n", expected=trained("ann,york\n", no_header=True)) == ["column_1/column_2", "cy/hull"]
    assert cells("1,2\n5,6\n", expected=trained("1,2\n3,4\n", header_row=1)) == ["1/2", "5/6"]
    assert cells("a!b\nx!y\n", expected=trained("a!b\np!q\n", delimiter="!")) == ["a/b", "x/y"]
    assert cells("a b\n1 2\n", expected=trained("a b\nx\n")) == ["a b", "1 2"]
    assert cells("a\nЯ\n".encode("cp1251"), expected=trained("a\nЖ\n".encode("cp1251"), encoding="cp1251"))[1] == "Я"


REPORT = "region,item,sales\nN,a,1\nN,b,2\n{},3\nS,a,4\nS,Colgate Total,5\n{},9\n{}"


@pytest.mark.parametrize("size", [16, 1 << 20])
@pytest.mark.parametrize(
    "labels",
    [
        ("N Total,", "S Total,", "Grand Total,,12\n"),
        ("Total N,", "Total S,", ""),
        (",Total", ",Total", "Total,,12\n"),
        ("N,Subtotal", "S,Subtotal", "Grand Total,,12\n"),
    ],
)
def test_subtotals_that_add_up_are_skipped_and_kept(labels, size):
    text = REPORT.format(*labels)
    assert cells(text, size=size)[1:] == ["N/a/1", "N/b/2", "S/a/4", "S/Colgate Total/5"]
    assert [line for line, _ in grid(text, size=size).skipped] == [4, 7, 8][: 2 + bool(labels[2])]


def test_a_level_called_total_and_a_total_that_does_not_add_up_stay():
    assert len(cells("land,sex,n\nA,F,1\nA,M,2\nA,Total,3\nB,F,4\nB,M,5\nB,Total,9\nC,F,1\n")) == 8
    assert len(cells("shop,town,n\nA,x,1\nB,y,2\nTotal Wine,,7\nC,z,4\n")) == 5


def test_unquoted_row_names_before_tabs_get_a_column():
    assert cells("a\tb\nr1\t2.5\t3\nr2\t3.5\t4\n") == ["column_1/a/b", "r1/2.5/3", "r2/3.5/4"]


def test_the_questions_and_tags_of_a_survey_export_are_no_answers():
    top = 'Q1,Q2\nHow old are you?,Tea?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
    assert cells(top + "20,Yes\n31,No\n") == ["Q1/Q2", "20/Yes", "31/No"]


@pytest.mark.parametrize("second", ["part,cost\ncog,1.5\n", "Spares\npart,cost,stock\ncog,1.5,4\n"])
def test_a_second_table_is_not_taken_for_more_of_the_first(second):
    line = 6 + second.startswith("Spares")
    with pytest.raises(AssayError, match=f"line {line} starts a second table"):
        read(path := saved(f"{TABLE}\n{second}"))
    assert read(path, ReadOptions(header_row=line)).frame["cost"].to_list() == [1.5]


def test_a_gap_alone_starts_no_table():
    assert read(saved(f"{TABLE}\ncog,soon,2.5\npin,1,1.5\n")).frame.height == 5
    assert read(saved(f"{TABLE}\n{TABLE}")).frame.height == 6


@pytest.mark.parametrize(("total", "rows"), [("Total,12,14.75", 3), ("Total,5,2.5", 4)])
def test_a_total_in_the_first_row_is_skipped_if_it_adds_up(total, rows):
    assert read(saved(TABLE.replace("\n", f"\n{total}\n", 1))).frame.height == rows


def test_a_summary_as_pandas_writes_it():
    frame = read(saved(",sales,sales,n\n,mean,sum,sum\nregion,,,\nN,10,1,4\nS,20,2,5\nE,30,3,6\n")).frame
    assert (frame.columns, frame.height) == (["region", "sales mean", "sales sum", "n sum"], 3)
