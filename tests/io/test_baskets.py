import gzip

import pytest

from assay.core.errors import AssayWarning
from assay.io.baskets import read_baskets

CLEAN = [["whole milk", "thé"], ["jam"], ["thé", "jam", "egg"]]


def baskets_in(folder, content, **options):
    (path := folder / "baskets.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    items, lengths, *_ = read_baskets(path, **options)
    rest = iter(items)
    return [[next(rest) for _ in range(length)] for length in lengths]


@pytest.mark.parametrize(
    "content",
    [
        "whole milk,thé\njam\nthé,jam,egg",
        "\ufeffwhole milk;thé;\r\njam;;\r\n;;\r\n\r\nthé;jam;egg\r\n",
        "whole milk\tthé\t\njam\t\t\nthé\tjam\tegg\n",
        "whole milk|thé\rjam\rthé|jam|egg\r",
        "\n  whole milk , thé ,\n \njam\n,thé,, jam,\tegg\n",
        '"whole milk", "thé" ,""\n"jam"\n""\nthé,"jam",egg,\n',
        '"whole milk" thé \njam\nthé   jam egg\t\n',
        '"whole\r\nmilk",the\u0301\r\njam\r\nthé,jam,egg',
        "sep=;\nwhole milk;thé\njam\nthé;jam;egg\n",
        "whole milk,thé\njam\nthé,jam,egg\n".encode("utf-16"),
        gzip.compress("whole milk,thé\njam\nthé,jam,egg\n".encode(), mtime=0),
    ],
)
def test_files_as_people_save_them(folder, content):
    assert baskets_in(folder, content) == CLEAN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"nuts, salted",12" pizza\n"a ""b""",c\n', [["nuts, salted", '12" pizza'], ['a "b"', "c"]]),
        ("milk 1,5%;tea\njam;tea\n", [["milk 1,5%", "tea"], ["jam", "tea"]]),
        ("a;b,c\nc,d\n", [["a;b", "c"], ["c", "d"]]),
        ("007 7 NA\t\n", [["007", "7", "NA"]]),
        ("item1,item2\nitem2,item3\n", [["item1", "item2"], ["item2", "item3"]]),
        ("", []),
    ],
)
def test_items_stay_as_written(folder, content, expected):
    assert baskets_in(folder, content) == expected


def test_headers_and_overrides(folder):
    content = "Item 1,Item 2\ntea,jam\n"
    with pytest.warns(AssayWarning, match="taken as a header"):
        assert baskets_in(folder, content) == [["tea", "jam"]]
    assert len(baskets_in(folder, content, header_row=0)) == 2
    assert baskets_in(folder, "products\nwhole milk\n", header_row=1, delimiter=",") == [["whole milk"]]
