import contextlib
import csv
import io
import random

import pytest
from untyped import cells, grid, saved

from assay.core.errors import AssayError
from assay.io import read

pytestmark = pytest.mark.usefixtures("folder")
ROWS = [["id", "item", "price"], ["1", "Forlì nut", "2.5"], ["2", "rod", ""], ["3", "bolt", "4"]]
CELLS = ["/".join(row) for row in ROWS]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", ", ", " | ", "~", "||", "\x01", ":"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_delimiters_and_line_ends(delimiter, end):
    assert cells(end.join(map(delimiter.join, ROWS))) == CELLS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("size", [70, 1 << 20])
def test_encodings(encoding, size):
    assert cells("".join("\t".join(row) + "\r\n" for row in ROWS).encode(encoding), size=size) == CELLS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["£5", "20 °C", "Zoë", "“a” – b"])
def test_the_first_foreign_letter_may_come_late(encoding, word):
    assert cells(("a,b\n" + "1,x\n" * 50_000 + f"2,{word}\n").encode(encoding), size=70_000)[-1] == f"2/{word}"


def test_the_encoding_can_be_given():
    assert cells("a\nЖук\n".encode("cp1251"), encoding="cp1251") == ["a", "Жук"]
    with pytest.raises(AssayError, match="--encoding"):
        grid(b"a\n\xe9\n", encoding="utf-8")
    with pytest.raises(AssayError, match="not a known encoding"):
        grid(b"a\n", encoding="zip")


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ('pipe 3" long', 'pipe 3" long'),
        ('5"', '5"'),
        ('"a, b"', "a, b"),
        (' "a, b"', "a, b"),
        ('"a ""b"""', 'a "b"'),
        ('"a\r\nb\n\nc"', "a\r\nb\n\nc"),
        ('"a\n7,x,8\nb"', "a\n7,x,8\nb"),
        ('"a \\"b\\", c"', 'a "b", c'),
        ('"He said "hi" there"', 'He said "hi" there'),
        ('"pipe 3" long"', 'pipe 3" long'),
        ('"Big" Joe', '"Big" Joe'),
        ('"C:\\"', "C:\\"),
        ("'t Hooft", "'t Hooft"),
        ('""', None),
        ("a\0", "a\0"),
    ],
)
@pytest.mark.parametrize("size", [1, 1 << 20])
def test_quotes(written, value, size, monkeypatch):
    monkeypatch.setattr("assay.io.delimited._HEAD_BYTES", 10)
    batch = grid("id,item,n\n" + f"1,{written},2\n2,nut,3\n" * 8, size=size)
    assert batch.frame.rows() == [("1", value, "2"), ("2", "nut", "3")] * 8
    assert batch.line_numbers[-1] == 17 + 8 * written.count("\n")


def test_a_quote_that_is_never_closed_costs_one_row():
    batch = grid('id,item\n1,"big\n2,nut\n3,"rod"\n4,pin\n')
    assert (batch.frame["id"].to_list(), batch.malformed["line"].to_list()) == (["2", "3", "4"], [2])


def test_apostrophes_as_quotes():
    assert cells("'id','item'\n1,'a, b'\n2,'it''s'\n") == ["id/item", "1/a, b", "2/it's"]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,2,\n3,4,\n",
        "a,b,\n1,2\n3,4\n",
        "a,b,,\n1,2,,\n3,4,,\n",
        "a,b\n1,2,,\n3,4\n",
        ",a,b\n,1,2\n,3,4\n",
        "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n",
        " a | b \n---+---\n 1 | 2\n 3 | 4\n(2 rows)\n",
        "a,b\n1,2\n3,4\n\x1a",
    ],
)
def test_spare_separators(text):
    assert cells(text) == ["a/b", "1/2", "3/4"]


@pytest.mark.parametrize(
    "values",
    [
        ["note", "ok", "late", "red;blue"],
        ["note", "a|b", "late"],
        ["price", "1,5", "2,25", "3,0"],
        ["amount", "1,234,567", "2,000,000"],
        ["who", "Smith, John", "Doe, Jane"],
        ["full name", "Ann Lee", "Bob Ray"],
        ["item name", "Item 1", "Item 2"],
        ["address", "12 Main St", "3 High Rd"],
        ["start time", "2024-01-31 10:00", "2024-02-01 11:30"],
        ["at", "10:00", "11:30"],
        ["tags", "a;b", "c;d"],
        ["day", "Dec 19, 1997", "Jan 2, 1998"],
        ["url", "http://a.example/x", "http://b.example/y"],
    ],
)
def test_one_column_with_marks_in_its_values(values):
    assert cells("\n".join(values)) == values


def test_decimal_commas_do_not_outvote_semicolons():
    assert cells("1,5;2,5\n3,5;4,5\n")[1:] == ["1,5/2,5", "3,5/4,5"]
    for rows in ("x;1,5;5'7\"\n" * 40, "x;1,5;a\nx;2,5\n" * 20, 'x;1,5;"5\'7"""\n' * 40):
        assert cells("k;v;h\n" + rows)[0] == "k/v/h"
    assert cells("id,tags\n1,a;b;c\n2,d;e;f\n") == ["id/tags", "1/a;b;c", "2/d;e;f"]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("x y\n1 2\n3 4\n", ["x/y", "1/2", "3/4"]),
        ("  1.5   2  a\n 13.0  40  b\n", ["column_1/column_2/column_3", "1.5/2/a", "13.0/40/b"]),
        ("# x y\n1 2\n3 4\n", ["x/y", "1/2", "3/4"]),
        ('n car\n1 "ford torino"\n2 "vw"\n', ["n/car", "1/ford torino", "2/vw"]),
        (
            "city       n    m\nNew York   12   1\nRome            2\nOslo       7    3\n",
            ["city/n/m", "New York/12/1", "Rome//2", "Oslo/7/3"],
        ),
        ("Readings of May\n\nday   mm\n---   ---\n1     2,5\n2     0,0\n", ["day/mm", "1/2,5", "2/0,0"]),
        ("a    b c\n1  200 3\n4    5 6\n", ["a/b/c", "1/200/3", "4/5/6"]),
    ],
)
def test_columns_separated_by_spaces(text, rows):
    assert cells(text, "t.txt") == rows


@pytest.mark.parametrize("content", ["", "\n\n", " \n", ",,\n,,\n", "\ufeff"])
def test_an_empty_file(content):
    with pytest.raises(AssayError, match=r"t\.csv: the file is empty"):
        read(saved(content))


def test_limits(monkeypatch):
    with pytest.raises(AssayError, match="limit is 100,000"):
        read(saved("a," * 200_000))
    monkeypatch.setattr("assay.io.decoding.MOST_ROW_BYTES", 1000)
    with pytest.raises(AssayError, match="longer than the limit"):
        grid("a\n" + "x" * 200_000, size=100)


@pytest.mark.parametrize("seed", range(25))
def test_what_the_csv_module_writes_is_read_back_in_batches_of_any_size(seed, monkeypatch):
    monkeypatch.setattr("assay.io.delimited._HEAD_BYTES", 200)
    chance = random.Random(seed)

    def word():
        return "".join(
            chance.choices(
                ["a", "é", " ", '"', ",", ";", "\n", "\r\n", "'", "\\"],
                [9, 1, 1, 1, 1, 1, 1, 1, 1, 1],
                k=chance.randrange(4),
            )
        )

    rows = [[str(n), "w" + word(), word()][: 2 if n > 20 and chance.random() < seed % 2 / 10 else 3] for n in range(60)]
    text = io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=chance.choice(",;\t"), quoting=quoting).writerows([["id", "x", "y"], *rows])
    wanted = [tuple(cell or None for cell in [*row, ""][:3]) for row in rows]
    whole, parts = grid(text.getvalue()), grid(text.getvalue(), size=chance.choice([40, 150]))
    assert whole.frame.rows() == parts.frame.rows() == wanted
    assert whole.line_numbers.to_list() == parts.line_numbers.to_list()


@pytest.mark.parametrize("seed", range(4))
def test_noise_gives_a_table_that_accounts_for_its_rows_or_a_clear_error(seed):
    chance = random.Random(seed)
    pieces = [
        *",,,;\t|\"'\n\n\n\r  #*-",
        "a",
        "b",
        "1",
        "2.5",
        "Total",
        "kg",
        "2020",
        "é",
        "\0",
        "sep=",
        "---",
        "^a$",
        "name",
    ]
    for _ in range(50):
        with contextlib.suppress(AssayError):
            loaded = read(saved("".join(chance.choices(pieces, k=chance.randrange(40)))))
            assert loaded.reading.rows_read == loaded.frame.height + loaded.malformed.height + loaded.reading.empty_rows


@pytest.mark.parametrize(
    "text",
    [
        '"id,name,age"\n"1,""Lee, Ann"",30"\n"2,Bob,41"\n',
        'id,name,age\r\n"1,""Lee, Ann"",30"\r\n2,Bob,41\r\n',
        '"id;name;age"\n"1;Lee, Ann;30"\n"2;Bob;41"\n',
    ],
)
def test_lines_that_a_spreadsheet_quoted_whole(text):
    frame = read(saved(text)).frame
    assert (frame.columns, frame.rows()) == (["id", "name", "age"], [(1, "Lee, Ann", 30), (2, "Bob", 41)])


@pytest.mark.parametrize("text", ['"last, first"\n"Lee, Ann"\n"Ng, Eve"\n', 'pair\n"1,2"\n"a,4"\n'])
def test_one_quoted_column_stays_one(text):
    assert read(saved(text)).frame.shape == (2, 1)


def test_codes_that_an_export_shielded_from_spreadsheets():
    frame = read(saved('code,n\n="007",1\n="010",2\n"=""x""",3\n')).frame
    assert frame["code"].to_list() == ["007", "010", '="x"']


def test_blocks_that_are_split_ahead_keep_their_rows_and_lines(monkeypatch):
    rows = [f'{n},"two\nlines, {n}"' if n % 7 == 0 else f"{n},plain" for n in range(30_000)]
    path = saved("\n".join(["n,text", *rows[:20_000], "1,2,3", *rows[20_000:], ""]))
    whole = read(path)
    monkeypatch.setattr("assay.io.delimited._BLOCK_BYTES", 5_000)
    ahead = read(path)
    assert ahead.frame.equals(whole.frame) and ahead.frame["n"].to_list() == list(range(30_000))
    assert ahead.malformed["line"].to_list() == [1 + 20_000 + 2_858 + 1]
