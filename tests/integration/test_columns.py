"""Which columns are one, and how their values are converted."""

from datetime import date

import pytest

from assay.core.errors import AssayError


def table(name, values, first=1):
    return f"id,{name}|" + "|".join(f"{at},{value}" for at, value in enumerate(values.split(";"), first))


@pytest.mark.parametrize(
    ("left", "ours", "right", "theirs", "last"),
    [
        ("weight_kg", "70;80.5;55", "Weight (lbs)", "154.3;177.5;121.3;100", 45.359237),
        ("weight", "70 kg;80.5 kg;55 kg", "weight", "154.3 lb;177.5 lb;121.3 lb;100 lb", 45.359237),
        ("weight", "70;80.5;55", "weight", "154.3;177.5;121.3;100", 45.359237),
        ("height_cm", "180;165;172", "height_m", "1.80;1.65;1.72;1.5", 150),
        ("temp_c", "20;-5;37", "temp_f", "68;23;98.6;212", 100),
        ("temp", "20;-5;37", "temperature", "68;23;98.6;212", 100),
        ("price", "$1.50;$20.00;$3.25", "price_cents", "150;2000;325;999", 9.99),
        ("price", "$1.50;$20.00;$3.25", "Price", "1.50 USD;20 USD;3.25 USD;9.99 USD", 9.99),
        ("price_usd", "1.5;20;3.25", "price", "US$1.50;US$20;US$3.25;US$9.99", 9.99),
    ],
)
def test_units(merge, left, ours, right, theirs, last):
    result = merge(a=table(left, ours), b=table(right, theirs))
    assert result.frame.columns == ["id", left]
    assert result.frame[left][3] == pytest.approx(last)
    assert result.conflicts.is_empty()


def test_a_difference_beyond_rounding_is_a_conflict(merge):
    result = merge(a=table("mass_kg", "70.0;80.5;55.0"), b=table("mass_lb", "154.3;177.5;123.0"))
    assert result.conflicts["row"].to_list() == [3]


@pytest.mark.parametrize(
    ("left", "ours", "right", "theirs"),
    [
        ("price", "$10;$20;$30", "price", "€10;€20;€30;€40"),
        ("price_usd", "10;20;30", "price_eur", "10;20;30;40"),
        ("price", "$10;$20;$30", "Price (GBP)", "10;20;30;40"),
        ("price", "$10;$20;$30", "price", "$10;€20;£30;€40"),
        ("price", "10.00;20.00;35.00", "price", "10.83;21.66;37.91;40.00"),
        ("size_kg", "10;20;30", "size_cm", "10;20;30;40"),
        ("temp_min", "1;2;3", "temp_max", "11;15;19;12"),
    ],
)
@pytest.mark.parametrize("first", [1, 11])
def test_what_does_not_convert_stays_apart(merge, left, ours, right, theirs, first):
    if first > 1 and "$" not in ours and left == right:
        return  # Bare numbers with no matched row give no sign.
    result = merge(a=table(left, ours), b=table(right, theirs, first))
    assert result.frame.width == 3
    assert result.frame[left].count() == 3


def test_a_rate_of_exchange_must_be_given(merge):
    files = {"a": table("price", "$10;$20"), "b": table("price", "€10;€20", 3)}
    plan = merge(**files).plan
    entry = plan.sources[1].columns[1]
    entry.enabled = True
    with pytest.raises(AssayError, match=r"in €, and .* is in \$. Give the rate"):
        merge(plan=plan, **files)
    entry.factor = 1.1
    assert merge(plan=plan, **files).frame["price"].to_list() == [10, 20, 11, 22]


def test_a_column_of_currencies_keeps_amounts_apart(merge):
    result = merge(a="id,amount,currency|1,10,USD|2,,USD|3,30,USD", b="id,amount,currency|1,10,EUR|2,20,EUR|3,30,EUR")
    assert result.frame.row(1) == (2, None, "USD", 20, "EUR")


@pytest.mark.parametrize(
    ("ours", "theirs", "last"),
    [
        ("A;B;C;A;B;C", "1;2;3;1;2;3;2", "B"),
        ("3;1;2;3;1;2", "A;B;C;A;B;C;A", 3),
        ("Male;Female;Male;Male;Female;Male", "M;F;M;M;F;M;F", "Female"),
        ("yes;no;no;yes;no;no", "1;0;0;1;0;0;1", "yes"),
        ("Y;N;N;Y;N;N", "true;false;false;true;false;false;false", "N"),
        ("USD;EUR;USD;EUR;USD;USD", "$;€;$;€;$;$;€", "EUR"),
        ("Gold;Tin;Gold;Tin;Gold;Tin", "GOLD;TIN;GOLD;TIN;GOLD;TIN;TIN", "Tin"),
    ],
)
def test_codings(merge, ours, theirs, last):
    result = merge(a=table("kind", ours), b=table("Kind", theirs))
    assert result.frame.columns == ["id", "kind"]
    assert result.frame["kind"][6] == last
    assert result.conflicts.is_empty()


def test_a_coding_under_another_name(merge):
    codes = [(row * row + row // 3) % 3 for row in range(60)]
    result = merge(a=table("grade", ";".join("ABC"[c] for c in codes)), b=table("segment", ";".join(map(str, codes))))
    assert result.frame.columns == ["id", "grade"]


def test_a_coding_with_no_evidence_is_suggested(merge):
    result = merge(a=table("tier", "A;B;C"), b=table("tier", "3;1;2", 4))
    assert result.frame["tier"].to_list() == ["A", "B", "C", None, None, None]
    assert result.suggestions["this"].to_list() == ["tier"]


def test_a_code_that_no_row_explains_is_named(merge):
    result = merge(a=table("tier", "A;B;A;B;A"), b=table("tier", "1;2;1;2;1;7"))
    assert result.frame["tier"][5] == "7"
    assert '"7"' in " ".join(result.notes)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    "theirs",
    ["03/04/2021;05/06/2021;01/02/2022", "04/03/2021;06/05/2021;02/01/2022", "3 Apr 2021;5 June 2021;1 Feb 2022"],
)
def test_forms_of_dates(merge, theirs, flipped):
    files = [table("joined", "2021-04-03;2021-06-05"), table("Joined", theirs)][:: -1 if flipped else 1]
    result = merge(a=files[0], b=files[1])
    assert result.frame.rows() == [(1, date(2021, 4, 3)), (2, date(2021, 6, 5)), (3, date(2022, 2, 1))]


def test_dates_that_nothing_settles_stay_as_typed(merge):
    result = merge(a=table("joined", "2021-04-03;2021-06-05"), b=table("joined", "01/02/2022;03/04/2022", 3))
    assert result.frame["joined"].to_list() == ["2021-04-03", "2021-06-05", "01/02/2022", "03/04/2022"]
    assert "date_order" in " ".join(result.notes)


BORN = table("date_of_birth", "1980-01-15;1990-06-20;2000-07-20;1970-12-31;1985-03-14")


def test_ages_that_follow_from_births_are_dropped(merge):
    result = merge(a=BORN, b=table("age", "44;34;23;53"))
    assert result.frame.columns == ["id", "date_of_birth"]
    assert date(2024, 6, 20) <= result.plan.ages[0].as_of < date(2024, 7, 20)


def test_ages_are_checked_and_filled(merge):
    result = merge(a=BORN + "|6,1999-01-01", b=table("age", "44;34;23;53;77") + "|7,30")
    assert result.frame["age"].to_list() == [44, 34, 23, 53, 77, 25, 30]
    assert result.conflicts.select("row", "value", "kept").rows() == [(5, "39", "77")]
    assert result.provenance["age"][5] == "from date_of_birth"


def test_columns_that_agree_are_one_whatever_their_names(merge):
    values = "12.5;7.25;99.1;43.0;18.6;64.2"
    assert merge(a=table("turnover", values), b=table("umsatz", values + ";1.5")).frame["turnover"][6] == 1.5


def test_namesakes_that_never_agree_stay_apart(merge):
    result = merge(a=table("amount", "5;17;9;40"), b=table("amount", "31;2;77;8"))
    assert result.frame.columns == ["id", "amount", "amount_b"]


def test_a_copy_is_dropped_only_while_it_is_one(merge):
    rows = "|".join(f"{row},{row * 7 % 11},{row * 7 % 11}" for row in range(1, 31))
    result = merge(a=f"id,x,copy|{rows}", b=table("y", "p;q"))
    assert result.frame.columns == ["id", "x", "y"]
    later = merge(plan=result.plan, a="id,x,copy|1,2,3", b=table("y", "p;q"))
    assert later.frame.columns == ["id", "x", "copy", "y"]


def test_leading_zeros_of_codes_survive(merge):
    result = merge(a=table("zip", "02134;10001"), b=table("zip", "2134;10001;501"))
    assert result.frame["zip"].to_list() == ["02134", "10001", "00501"]
    assert result.conflicts.is_empty()


def test_names_that_polars_reads_as_patterns(merge):
    result = merge(a="id,*,^x$|1,a,b|2,c,d", b="id,*,value|1,a,5|3,e,6")
    assert result.frame.columns == ["id", "*", "^x$", "value"]
    assert result.frame.row(2) == (3, "e", None, 6)


def test_numbers_that_are_close_only_in_size_stay_apart(merge):
    result = merge(
        flights="tail_no,year,miles|N1,2013,5|N1,2013,6|N2,2013,7|N3,2013,8|N3,2013,9|N4,2013,2",
        planes="tail_no,year|N1,2004|N2,1998|N3,2011|N4,2001",
    )
    assert result.frame["year", "year_planes"].row(0) == (2013, 2004)


@pytest.mark.parametrize("first", [1, 4])
def test_a_column_of_currencies_against_a_sign(merge, first):
    result = merge(a="id,price,currency|1,10,USD|2,,USD|3,30,USD", b=table("price", "€10;€20;€30", first))
    assert result.frame["price"].count() == 2


def test_a_rate_is_not_replayed_on_another_currency(merge):
    plan = merge(a=table("price", "$10;$20"), b=table("price", "€10;€20", 3)).plan
    plan.sources[1].columns[1].enabled, plan.sources[1].columns[1].factor = True, 1.1
    with pytest.raises(AssayError, match="it is in £, and its `factor` is for €"):
        merge(plan=plan, a=table("price", "$10;$20"), b=table("price", "£10;£20", 3))


def test_a_new_code_on_replay_is_named(merge):
    plan = merge(a=table("tier", "A;B;A;B"), b=table("tier", "1;2;1;2")).plan
    assert '"3"' in " ".join(merge(plan=plan, a=table("tier", "A;B"), b=table("tier", "1;2;3")).notes)


@pytest.mark.parametrize(("factor", "width"), [(2.20462, 2), (10, 3)])
def test_under_another_name_only_a_ratio_of_units_is_convincing(merge, factor, width):
    masses = [50 + row * 37 % 41 + 0.5 for row in range(30)]
    ours, theirs = (";".join(f"{mass * times:.1f}" for mass in masses) for times in (1, factor))
    assert merge(a=table("mass", ours), b=table("load", theirs)).frame.width == width
