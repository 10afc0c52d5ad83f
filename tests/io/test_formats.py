import gzip
import random
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from untyped import saved

import assay
from assay.core.errors import AssayError, AssayWarning
from assay.io import Expected, ReadOptions, batches, read, write

pytestmark = pytest.mark.usefixtures("folder")


def columns(source, **options):
    return read(source, ReadOptions(**options)).frame.to_dict(as_series=False)


def arff(attributes, data):
    lines = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    return saved(f"% a comment\n@RELATION 'r r'\n\n{lines}\n@data\n{data}", "t.arff")


def test_arff_quoting_and_comments():
    data = "'?',  'it\\'s, 5\\% \\\\n\\n' % why\n% skipped\n?,\"b\"\n\n'a b'\tplain\n"
    loaded = read(arff(["'m m' { '?' , 'a b',\n ok} % c", "s STRING"], data))
    assert loaded.frame.rows() == [("?", "it's, 5% \\n\n"), (None, "b"), ("a b", "plain")]
    assert (loaded.schema["m m"].levels, loaded.schema["m m"].kind) == (("?", "a b", "ok"), "nominal")
    assert loaded.lines_of(pl.Series([1, 3])).to_list() == [9, 13]


def test_arff_keeps_what_is_declared():
    loaded = read(arff(["c {1,0}", "n real", "s string"], "1,0,007\n0,1,NULL\n"))
    assert loaded.frame.rows() == [("1", 0, "007"), ("0", 1, "NULL")]
    assert [column.kind for column in loaded.schema][:2] == ["binary", "numeric"]


def test_arff_sparse_rows_and_weights():
    loaded = read(arff(["x numeric", "c {red,blue}", "y numeric"], "{0 4}\n{1 blue,2 ?}, {3}\n{}\n1.5,red,2,{0.5}\n"))
    assert loaded.frame.rows() == [(4, "red", 0, 1), (0, "blue", None, 3), (0, "red", 0, 1), (1.5, "red", 2, 0.5)]
    assert loaded.schema["weight"].role == "weight"


@pytest.mark.parametrize(
    ("pattern", "written", "value"),
    [
        ("", "2001-04-03T12:12:12", datetime(2001, 4, 3, 12, 12, 12)),
        ('"yyyy-MM-dd HH:mm:ss.SSS"', '"2001-04-03 12:12:12.250"', datetime(2001, 4, 3, 12, 12, 12, 250000)),
        ("dd/MM/yyyy", "03/04/2001", date(2001, 4, 3)),
        ("'MMM yyyy'", "'Apr 2001'", date(2001, 4, 1)),
        ("yyyy", "2001", date(2001, 1, 1)),
        ("HH:mm", "13:05", time(13, 5)),
    ],
)
def test_arff_dates(pattern, written, value):
    assert columns(arff([f"d date {pattern}"], f"{written}\n?\n")) == {"d": [value, None]}


@pytest.mark.parametrize("row", ["1", "1,a,2", "x,a", "1,z", "{2 1}", "{0 1,0 2}", "{0}", "{0 1"])
def test_arff_sets_a_malformed_row_aside(row):
    loaded = read(arff(["x numeric", "c {a,b}"], f"1,a\n{row}\n2,b\n"))
    assert loaded.frame.rows() == [(1, "a"), (2, "b")]
    assert loaded.malformed.select("line", "row", "text").rows() == [(9, 2, row)]


@pytest.mark.parametrize(
    ("attribute", "message"), [("bag relational", "relational"), ("x", "NAME TYPE"), ("x blob", "blob")]
)
def test_arff_refusals(attribute, message):
    with pytest.raises(AssayError, match=f"line 4: .*{message}"):
        read(arff([attribute], ""))


def workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save("t.xlsx")
    return "t.xlsx"


def test_a_sheet_has_the_layout_rules_of_text():
    rows = [[], [None, "Stock"], [None, "id", "ok", "day", "n"], [None, 1, True, date(2024, 1, 31), 1e-12]]
    rows += [[], [None, 2, False, datetime(2024, 2, 1, 9), "#N/A"], [None, "Total", None, None, 1e-12]]
    loaded = read(workbook(data=rows))
    assert loaded.frame.rows() == [(1, True, datetime(2024, 1, 31), 1e-12), (2, False, datetime(2024, 2, 1, 9), None)]
    assert [line for line, _ in loaded.skipped] == [2, 7]
    assert loaded.lines_of(pl.Series([1, 3])).to_list() == [4, 6]


def test_a_late_text_cell_and_numbers_stored_as_text():
    found = columns(workbook(data=[["a", "b"], *[[1e-12, "5"]] * 1500, ["late", 6]]))
    assert (found["a"][-2:], found["b"][-2:]) == (["1e-12", "late"], [5, 6])


def test_the_point_of_a_stored_number_never_groups_thousands():
    rows = [[1.234, "1,5"], ["n/a", "2,5"], [3.125, "1.004,25"]]
    fitted = assay.prepare(saved("v;w\n1.004,25;1,5\n2,5;2,5\n")).fitted
    for source in (workbook(data=[["v", "w"], *rows]), [{"v": v, "w": w} for v, w in rows]):
        assert assay.prepare(source).frame["v"].to_list() == [1.234, None, 3.125]
        assert assay.apply(fitted, source).frame["v"].to_list() == [1.234, None, 3.125]
    assert columns(workbook(data=[["v"], ["old"], ["new"], [1.234]]))["v"] == ["old", "new", "1.234"]


def test_a_code_keeps_the_zeros_that_its_format_shows():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet, zeros = book.add_worksheet(), book.add_format({"num_format": "00000"})
        sheet.write_row(0, 0, ["zip", "full", "n"])
        sheet.write_column(1, 0, [501, 90210, None, 1234], zeros)
        sheet.write_column(1, 1, [10001, 90210, 30301, 60601], zeros)
        sheet.write_column(1, 2, [1, 2, 3, 4], book.add_format({"num_format": "0.000"}))
    found = columns("t.xlsx")
    assert found == {"zip": ["00501", "90210", None, "01234"], "full": [10001, 90210, 30301, 60601], "n": [1, 2, 3, 4]}


def test_a_duration_keeps_its_fraction_of_a_second():
    path = workbook(data=[["who", "took"], ["a", timedelta(hours=30)], ["b", timedelta(seconds=61.25)]])
    assert columns(path)["took"] == ["30:00:00", "0:01:01.250"]


def test_a_merged_cell_holds_for_all_its_rows():
    path = workbook("A2:A3", data=[["g", "n"], ["x", 1], [None, 2], [None, 3]])
    assert columns(path)["g"] == ["x", "x", None]


def test_the_sheet_is_found_or_named():
    path = workbook(Intro=[["About this file"], ["Made in May"]], data=[["a", "b"], [1, 2]], old=[["c", "d"], [3, 4]])
    assert '"old"' in read(path).reading.notes[-1]
    assert [list(columns(path, sheet=sheet)) for sheet in (None, "OLD", 3, "3")] == [["a", "b"], *[["c", "d"]] * 3]
    old = read(path, ReadOptions(sheet="old"))
    renamed = workbook(data=[["a", "b"], [1, 2]], new=[["c", "d"], [5, 6]])
    assert read(renamed, expected=Expected(old.schema, old.reading)).frame.rows() == [(5, 6)]
    with pytest.raises(AssayError, match='Did you mean "data"'):
        columns(path, sheet="dta")


def test_a_formula_that_was_never_calculated_is_missing_and_reported(folder):
    book = openpyxl.Workbook()
    for row in [("a", "twice"), (1, "=2*A2"), (2, "=2*A3")]:
        book.active.append(row)
    book.save("empty.xlsx")
    for name, results in [("zeros.xlsx", (0, 0)), ("saved.xlsx", (0, 4))]:
        with xlsxwriter.Workbook(name) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["a", 1, 2])
            sheet.write(0, 1, "twice")
            for row, result in enumerate(results, 1):
                sheet.write_formula(row, 1, f"=4*A{row + 1}-4", value=result)
            book.add_worksheet("notes").write_formula(0, 0, "=1+1")
    for name in ("empty.xlsx", "zeros.xlsx"):
        with pytest.warns(AssayWarning, match="2 formulas had no saved result.*row 2, column 2"):
            assert read(name).frame.rows() == [(1, None), (2, None)]
    assert read("saved.xlsx").frame.rows() == [(1, 0), (2, 4)]


def test_xls():
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for place, value in {(0, 0): "Title", (2, 0): "a", (2, 1): "d", (3, 0): 1.5}.items():
        sheet.write(*place, value)
    sheet.write(3, 1, date(2024, 1, 31), xlwt.easyxf(num_format_str="yyyy-mm-dd"))
    book.save("t.xls")
    assert columns("t.xls") == {"a": [1.5], "d": [date(2024, 1, 31)]}


def test_a_far_off_cell_is_refused_before_the_sheet_is_spread_out():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save("t.xlsx")
    with pytest.raises(AssayError, match="limit"):
        read("t.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        '[{"a": 1, "b": "x"}, {"b": "y", "a": 2}]',
        '[\n{"a": 1, "b": "x"},\n{"a": 2, "b": "y"}\n]',
        '{"a": 1, "b": "x"}\r\n\r\n{"a": 2, "b": "y"}',
        '{\n "a": 1,\n "b": "x"\n}\n{\n "a": 2,\n "b": "y"\n}',
        '{"count": 2, "result": {"rows": [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]}}',
        '[\n// two rows\n{"a": 1, "b": "x",},\n{"a": 2, "b": "y"},\n]',
        '{"a": 1, "b": "x"},\n// the next\n{"a": 2, "b": "y",},',
        '{"a": [1, 2], "b": ["x", "y"]}',
        '{"a": {"0": 1, "1": 2}, "b": {"0": "x", "1": "y"}}',
        '{"columns": ["a", "b"], "index": [0, 1], "data": [[1, "x"], [2, "y"]]}',
        '[["a", "b"], [1, "x"], [2, "y"]]',
    ],
)
@pytest.mark.parametrize(("name", "encoding"), [("t.json", "utf-8-sig"), ("t.txt", "utf-16")])
def test_the_forms_of_json(text, name, encoding):
    assert columns(saved(text.encode(encoding), name)) == {"a": [1, 2], "b": ["x", "y"]}


def test_json_loses_no_value():
    lines = [
        '{"id": 12345678901234567890123, "n": 9007199254740993, "m": 1, "z": "12", "o": {"p": {"q": 1}}, "l": [1]}',
        '{"id": 1, "n": 2, "m": "x", "z": "007", "o": null, "l": [], "late": [{"k": 1}], "f": NaN}',
    ]
    assert columns(saved("\n".join(lines), "t.jsonl")) == {
        "id": ["12345678901234567890123", "1"],
        "n": [9007199254740993, 2],
        "m": ["1", "x"],
        "z": ["12", "007"],
        "o.p.q": [1, None],
        "l": [[1], []],
        "late": [None, '[{"k": 1}]'],
        "f": [None, None],
    }


def test_json_lines_agree_across_batches(monkeypatch):
    text = (
        '{"a": 1, "b": null, "c": true, "d": "2024-01-31"}\n' * 30
        + '{"a": 1.5, "b": "01", "c": "x", "d": "no", "e": 1}\n'
    )
    whole = read(saved(text, "t.jsonl")).frame
    monkeypatch.setattr("assay.io.records._BLOCK_BYTES", 100)
    assert read("t.jsonl").frame.rows() == whole.rows()


def test_a_broken_json_line_is_set_aside():
    loaded = read(saved('{"a": 1}\n\n{"a": \n{"a": 3}\n', "t.jsonl"))
    assert (loaded.numbered.rows(), loaded.reading.rows_read) == ([(1, 1), (3, 4)], 4)
    assert loaded.malformed.select("line", "text").rows() == [(3, '{"a": ')]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},\n{"a": }]', "line 2, column 7"),
        ("[]", "no records"),
        ('[{"a": 1}, 2]', "item 2"),
        ("[" * 100_000, "nested"),
        ('{"a":' * 60 + "1" + "}" * 60, "nested"),
        ('[{"a":' + "[" * 60 + "]" * 60 + "}]", "nested"),
    ],
    ids=range(6),
)
def test_json_refusals(text, message):
    with pytest.raises(AssayError, match=message):
        read(saved(text, "t.json"))


def test_parquet_comes_in_batches():
    pl.DataFrame({"n": range(5000)}).write_parquet("t.parquet", row_group_size=700)
    parts = list(batches("t.parquet", batch_bytes=8000))
    assert max(part.frame.height for part in parts) == 1000
    assert pl.concat(part.row_numbers - part.frame["n"] for part in parts).to_list() == [1] * 5000


@pytest.mark.parametrize("name", ["t.arff", "t.json", "t.jsonl", "t.xlsx", "t.parquet", "t.csv.gz", "t.csv.zst"])
def test_a_damaged_file_gives_a_table_or_a_clear_error(name, folder):
    write(pl.DataFrame({"a": [1.5, None], "b": ["x y", "z"], "d": [date(2024, 1, 31)] * 2}), folder / name)
    content, chance, refused = (folder / name).read_bytes(), random.Random(0), 0
    for _ in range(40):
        start = chance.randrange(len(content))
        patch = chance.choice([b"", b"{", b"'", b"\n", b"\xff", b"]", b'"', b"@data\n"])
        try:
            read(saved(content[:start] + patch + content[start + chance.choice([0, 1, 9, 9999]) :], name))
        except AssayError:
            refused += 1
    assert refused


def test_a_bomb_is_refused(monkeypatch):
    monkeypatch.setattr("assay.io.limits.FREE_UNPACKED_BYTES", 1000)
    monkeypatch.setattr("assay.io.limits.MOST_EXPANSION", 100)
    with zipfile.ZipFile("t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 1_000_000)
    for path in ("t.xlsx", saved(gzip.compress(b"a\n" * 1_000_000), "t.csv.gz")):
        with pytest.raises(AssayError, match="unpacks to more"):
            read(path)
