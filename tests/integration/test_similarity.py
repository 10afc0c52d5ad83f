"""Matching with no key."""

import numpy as np
import polars as pl
import pytest

import assay

PEOPLE = (
    "name,dob,city|Ann Whitlock,1984-03-17,York|John Smith,1979-11-22,Leeds|Carmen Núñez,1991-06-13,Bath|"
    "Dmitri Volkov,1968-01-19,Hull"
)


@pytest.mark.parametrize(
    ("record", "row"),
    [
        ("Anne Whitlock,1984-03-17,York", 1),
        ('"SMITH, JOHN",1979-11-22,Leeds', 2),
        ("Jon Smith,1979-11-22,Leeds", 2),
        ("Carmen Nunez,1991-06-13,Derby", 3),
        ("Dmitri Volkov,,Hull", 4),
        ("John Smith,1955-02-14,Derby", 5),
        ("John Smith,1955-02-14,Leeds", 5),
        ("Peter Whitlock,1984-03-17,York", 5),
        ("Kavya Iyer,1993-05-23,York", 5),
    ],
)
def test_who_is_who(merge, record, row):
    result = merge(a=PEOPLE, b=f"Full Name,Birth Date,Town,y|{record},1|Zed Quill,1950-12-25,Rye,2")
    assert result.links.filter(source="b", source_row=1)["row"].item() == row


def test_of_two_that_fit_equally_neither_is_taken(merge):
    files = {
        "a": "name,city,x|John Smith,York,1|John Smith,York,2|Ann Whitlock,Hull,3",
        "b": "name,city,y|John Smith,York,10|Ann Whitlock,Hull,30",
    }
    result = merge(**files)
    assert result.frame["x", "y"].rows() == [(1, None), (2, None), (3, 30), (None, 10)]
    assert result.suggestions.height == 2


def test_numbered_names_are_not_slips(merge):
    result = merge(
        a="name,city,x|Northgate Store 12,York,1|Riverside Outlet,Hull,2",
        b="name,city,y|Northgate Store 13,York,10|Riverside Outlet,Hull,20",
    )
    assert result.frame["x", "y"].rows() == [(1, None), (2, 20), (None, 10)]


def test_the_user_decides_a_pair(merge):
    files = {"a": PEOPLE, "b": "name,dob,city,y|John Smith,1955-02-14,Leeds,1|Ann Whitlock,1984-03-17,York,2"}
    plan = merge(**files).plan.spec()
    (pair,) = plan["sources"][1]["pairs"]
    ann = "Ann Whitlock | 1984-03-17 | York"
    plan["sources"][1]["pairs"] = [pair | {"enabled": True}, {"this": ann, "that": ann, "same": False}]
    result = merge(plan=plan, **files)
    assert result.frame["y"].to_list() == [None, 1, None, None, 2]
    assert result.suggestions.is_empty()


def test_a_whole_name_against_its_parts(merge):
    parts = "first,surname,dob,y|Ann,Whitlock,1984-03-17,1|John,Smith,1979-11-22,2"
    assert merge(a=PEOPLE, b=parts).frame["y"].to_list() == [1, 2, None, None]
    assert merge(a=parts, b=PEOPLE).frame["city"].to_list() == ["York", "Leeds", "Bath", "Hull"]


def test_thousands_of_records_with_slips():
    chance = np.random.default_rng(1)

    def words(size):
        return ["".join(letters) for letters in chance.choice(list("abcdefghiklmnoprstu"), (3_000, size))]

    people = pl.DataFrame({"first": words(5), "last": words(7), "street": words(9)})
    people = people.select(name=pl.format("{} {}", "first", "last"), street="street", truth=pl.row_index())
    slip = pl.col("name").str.slice(0, 8) + pl.col("name").str.slice(9)
    other = people[1_000:].select(
        pl.when(pl.col("truth") % 3 == 0).then(slip).otherwise("name"), "street", theirs=pl.col("truth") + 0.5
    )
    frame = assay.integrate([people[:2_000], other.reverse()]).frame.drop_nulls()
    assert (frame["truth"] + 0.5 == frame["theirs"]).all()
    assert frame.height >= 990


def test_a_family_that_shares_a_code_stays_apart(merge):
    both = 'name,sex,age,cabin,fare|"Lee, Miss. Ann",f,20,B22,71.25|'
    result = merge(
        a=both + '"Hoy, Mr. Fred",m,38,C93,90.5|"Roy, Mr. Di",m,50,E10,8.5',
        b=both + '"Hoy, Mrs. Fred",f,35,C93,90.5|"Fox, Mr. Ed",m,9,D35,7.5',
    )
    assert result.frame["age"].to_list() == [20, 38, 50, 35, 9]
