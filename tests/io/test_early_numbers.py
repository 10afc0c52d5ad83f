import csv
import io
import random
import re

import polars as pl
import pytest
from untyped import saved

from assay.core.errors import AssayError
from assay.io import read
from assay.io.batch import WHOLE
from assay.io.block_bytes import around_quotes, code_like_starts, occurrences
from assay.io.loaded import Expected, ReadOptions
from assay.io.reading import batches

pytestmark = pytest.mark.usefixtures("folder")
ODD_CELLS = [
    *(
        "007",
        "-007",
        "+7",
        " 007",
        " +7",
        "\t07",
        "00.5",
        "-01.5",
        " 7",
        "7 ",
        "-0",
        "1e3",
        "1.",
        ".5",
        "2.50",
        "1.234",
    ),
    *("", " ", "NA", " NA", "n/a", "NaN", "nan", "inf", "-inf", "1e999", "12o", "1,5", "x\ny", 'a"b', "Total", "é"),
    *("9007199254740993", "9223372036854775808", "123456789012345678901234567890.5"),
]
ODD_LINES = ["", "1", "# note", "Total", "---", ",,,,,", "n,x,zip,label,day,gaps", "1,2,3,4,5,6,7", '"open']


@pytest.fixture(autouse=True)
def _short_head(monkeypatch):
    monkeypatch.setattr("assay.io.delimited._HEAD_BYTES", 2_000)


def rows_of(chance, count=1_200):
    return [
        [
            str(chance.randint(-50, 5_000)),
            f"{chance.gauss(0, 9):.2f}",
            f"{chance.randint(0, 20_000):05}",
            chance.choice(["red", "NA", "dark, blue", "+plus"]),
            f"2021-0{chance.randint(1, 9)}-01 08:05:00",
            chance.choice(["1", "20", "NA", ""]),
        ]
        for _ in range(count)
    ]


def lines_of(rows, **dialect):
    def line(row):
        csv.writer(text := io.StringIO(), **dialect).writerow(row)
        return text.getvalue().removesuffix("\r\n")

    return [line(row) for row in [["n", "x", "zip", "label", "day", "gaps"], *rows]]


def outcome(*arguments):
    try:
        got = read(*arguments)
    except AssayError as error:
        return str(error)
    lines = got.lines_of(got.numbered.to_series(-1)).to_list()
    account = (got.reading.rows_read, got.reading.conventions, sorted(got.reading.notes), got.malformed.rows())
    return got.frame.schema, got.numbered.rows(), list(got.schema), lines, got.skipped, account


def both_ways(monkeypatch, *arguments):
    as_text = outcome(*arguments)
    with monkeypatch.context() as patch:
        patch.setattr("assay.io.delimited._BLOCK_BYTES", 8_000)
        return outcome(*arguments), as_text


def test_plain_numbers_are_parsed_early_beside_codes_dates_and_markers(monkeypatch):
    rows = rows_of(random.Random(0))
    path = saved("\n".join(lines_of(rows)))
    monkeypatch.setattr("assay.io.delimited._BLOCK_BYTES", 8_000)
    early = [batch.frame.dtypes for batch in batches(path, None, None, WHOLE) if batch.as_text]
    assert early == [[pl.Int64, pl.Float64, pl.String, pl.String, pl.String, pl.Int64]] * 8
    assert read(path).frame["n", "x", "zip"].rows() == [(int(n), float(x), code) for n, x, code, *_ in rows]


@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("cell", ODD_CELLS)
def test_one_late_cell_gives_what_reading_as_text_gives(cell, column, monkeypatch):
    rows = rows_of(random.Random(1), 600)
    rows[400][column] = cell
    early, as_text = both_ways(monkeypatch, saved("\n".join(lines_of(rows))))
    assert early == as_text


def test_a_late_word_brings_back_the_text_as_it_was_written(monkeypatch):
    rows = rows_of(random.Random(2))
    rows[1_000][1] = "broken"
    monkeypatch.setattr("assay.io.delimited._BLOCK_BYTES", 8_000)
    assert read(saved("\n".join(lines_of(rows)))).frame["x"].to_list() == [row[1] for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_messy_files_give_what_reading_as_text_gives(seed, monkeypatch):
    chance = random.Random(seed)
    rows, delimiter = rows_of(chance, 900), chance.choice(",;\t|")
    clean = read(saved("\n".join(lines_of(rows))))
    for _ in range(chance.randint(0, 3)):
        chance.choice(rows[100:])[chance.randrange(6)] = chance.choice(ODD_CELLS)
    lines = lines_of(rows, delimiter=delimiter, quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    for _ in range(chance.randint(0, 2)):
        place = chance.choice([len(lines), chance.randrange(100, len(lines))])
        lines.insert(place, chance.choice(ODD_LINES).replace(",", delimiter))
    path = saved(chance.choice(["\n", "\r\n"]).join(lines))
    options = ReadOptions(decimal=chance.choice([None, None, ".", ","]))
    early, as_text = both_ways(monkeypatch, path, options, chance.choice([None, Expected(clean.schema, clean.reading)]))
    assert early == as_text


@pytest.mark.parametrize(("header", "label"), [(",2019,2020", ""), ("land,0.10,0.20", "land ")])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_repeated_header_of_numbers_is_not_taken_for_a_row(header, label, end, monkeypatch):
    lines = [f"{label}{number},{number}.5,{number % 7}.25" for number in range(1_000)]
    monkeypatch.setattr("assay.io.delimited._BLOCK_BYTES", 8_000)
    got = read(saved(end.join([header, *lines, header, *lines])), ReadOptions(header_row=1))
    assert (got.frame.height, got.skipped) == (2_000, [(1_002, header)])


@pytest.mark.parametrize("second", ["n,x,zip,label,day,gaps", "X,N,zip,label,day,gaps", "n,x,gaps,label,day,other"])
def test_several_files_whose_columns_differ(second, monkeypatch, folder):
    lines = lines_of(rows_of(random.Random(3), 600))
    (folder / "part1.csv").write_text("\n".join(lines))
    (folder / "part2.csv").write_text("\n".join([second, *lines[1:]]))
    early, as_text = both_ways(monkeypatch, "part*.csv")
    assert early == as_text


def test_replay_keeps_the_text_of_a_column_that_was_fitted_as_labels(monkeypatch):
    rows = rows_of(random.Random(4), 600)
    fitted = read(saved("\n".join(lines_of([["a", "b", *row[2:]] for row in rows]))))
    monkeypatch.setattr("assay.io.delimited._BLOCK_BYTES", 8_000)
    path = saved("\n".join(["N,X,zip,label,day,gaps", *lines_of(rows)[1:]]))
    assert read(path, None, Expected(fitted.schema, fitted.reading)).frame["x"].to_list() == [row[1] for row in rows]


@pytest.mark.parametrize("size", [3, 70, 1 << 10])
def test_the_tests_of_bytes_agree_with_patterns(size, monkeypatch):
    monkeypatch.setattr("assay.io.block_bytes._SLICE", size)
    chance, regular = random.Random(size), 0
    for _ in range(500):
        mark = chance.choice(",;\t")
        parts = [mark, mark, '"', '"a"', "\n", "\r\n", "0", "0", "7", "-", "+", " ", "."]
        text = "".join(chance.choices(parts, k=chance.randint(0, 9))) + "\n"
        block, rfc = text.encode(), rf'(?:(?:(?:"[^"]*")+|[^"{mark}\n]*)(?:{mark}|\r?\n))*'
        assert occurrences(block, mark) == text.count(mark)
        counts = (text.count("\n"), re.sub('"[^"]*"', "", text).count(mark)) if re.fullmatch(rfc, text) else None
        assert around_quotes(block, mark, '"') == counts
        padded = f'"{mark * 100}"\n'.encode() + block  # Its quotes lie in different words.
        assert around_quotes(padded, mark, '"') == (counts and (counts[0] + 1, counts[1]))
        assert code_like_starts(block, mark) >= len(re.findall(rf'(?<![^{mark}\n])"? *(?:\+|-?0[0-9])', text))
        regular += '"' in text and counts is not None
    assert regular > 10
