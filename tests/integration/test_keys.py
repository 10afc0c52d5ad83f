"""What rows are matched on, and what becomes of their number."""

import pytest

from assay.core.errors import AssayError

X = "|{},a|{},b|{},c"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("cust-id", "Cust #"),
        ("customer_id", "CustomerNo"),
        ("CUSTID", "Customer Number"),
        ("id", "ID"),
        ("emp_no", "EmployeeID"),
        ("id", "member_id"),
    ],
)
def test_spellings_of_a_keys_name(merge, left, right):
    result = merge(a=f"{left},x|1,a|2,b|3,c", b=f"{right},y|3,30|1,10|4,40")
    assert result.frame.rows() == [(1, "a", 10), (2, "b", None), (3, "c", 30), (4, None, 40)]
    assert result.unmatched.select("source", "source_row").rows() == [("a", 2), ("b", 3)]


@pytest.mark.parametrize(
    ("left", "right", "new"),
    [
        ("001 002 003", "3 1 4", "004"),
        ("1 2 3", "003 001 004", 4),
        ("C001 C002 C003", "c003 c001 c004", "C004"),
        ("C-001 C-002 C-003", "C3 C1 C4", "C-004"),
        ("C-001 C-002 C-003", "3 1 4", "C-004"),
        ("CUST-1 CUST-2 CUST-3", "C003 C001 C004", "CUST-4"),
        ("1 2 3", "#3 #1 #4", 4),
        ("1 2 3", "3.0 1.0 4.0", 4),
        ("ab-x ab-y ab-z", "AB-Z ABX AB-Q", "AB-Q"),
    ],
)
def test_spellings_of_a_keys_values(merge, left, right, new):
    result = merge(a="cust_id,x" + X.format(*left.split()), b="Cust #,y" + X.format(*right.split()))
    assert result.frame["y"].to_list() == ["b", None, "a", "c"]
    assert result.frame["cust_id"][3] == new
    assert result.conflicts.is_empty()


def test_keys_that_differ_only_in_spelling_within_a_source_stay_apart(merge):
    result = merge(a="id,x|007,a|7,b|aB,c|Ab,d", b="id,y|7,1|Ab,2")
    assert result.frame.rows() == [("007", "a", None), ("7", "b", 1), ("aB", "c", None), ("Ab", "d", 2)]


def test_ids_of_other_series_are_not_equated(merge):
    result = merge(a="id,x|C1,a|C2,b|C3,c", b="id,y|P1,1|P2,2|P3,3")
    assert result.frame.height == 6
    assert "none of its rows matched" in " ".join(result.notes)


def test_missing_keys_never_match_each_other(merge):
    result = merge(a="id,x|1,a|,b|unknown,c|2,d", b="id,y|1,10|,20|unknown,30")
    assert result.frame["x", "y"].rows() == [("a", 10), ("b", None), ("c", None), ("d", None), (None, 20), (None, 30)]
    assert result.unmatched.filter(source="b")["reason"].to_list() == ["no key", "no key"]


def test_a_row_without_its_key_is_matched_by_similarity(merge):
    result = merge(
        a="id,name,dob|1,Ann Whitlock,1984-03-17|2,Bilal Haddad,1979-11-22|3,Esi Mensah,1995-09-14",
        b="id,name,dob,y|1,Ann Whitlock,1984-03-17,10|,Bilal Haddad,1979-11-22,20|9,Esi Mensah,1995-09-14,30",
    )
    assert result.frame["id", "y"].rows() == [(1, 10), (2, 20), (3, None), (9, 30)]
    assert result.suggestions["reason"].to_list() == ["They are alike, but their keys differ."]


def test_a_key_written_twice_does_not_multiply_rows(merge):
    result = merge(a="id,x|1,a|2,b|3,c", b="id,city|1,York|2,Hull|2,Bath|3,Ely|3,Ely")
    assert result.frame["city"].to_list() == ["York", "Bath", "Ely"] or result.frame["city"][1] == "Hull"
    assert result.frame.height == 3
    assert {*result.conflicts.select("value", "kept").row(0)} == {"Hull", "Bath"}
    assert "2 rows with the key of an earlier row" in " ".join(result.notes)


def test_repeats_in_the_first_source_stay(merge):
    result = merge(a="id,x|1,a|2,b|2,b|3,c", b="id,y|2,20|4,40")
    assert result.frame.rows() == [(1, "a", None), (2, "b", 20), (2, "b", 20), (3, "c", None), (4, None, 40)]
    assert "repeat 1 key" in " ".join(result.notes)


def test_a_key_on_different_rows_of_both_sides_matches_neither(merge):
    result = merge(a="id,x|1,a|2,b|2,c|3,d|4,e", b="id,y|1,p|2,q|2,r|3,s|4,t")
    assert result.frame.filter(id=2).rows() == [(2, "b", None), (2, "c", None), (2, None, "q"), (2, None, "r")]
    assert result.notes


CUSTOMERS = "id,name|1,Ann|2,Bo|3,Cy"
ORDERS = (
    "id,customer_id,amount,day|1,2,10.5,2024-01-05|2,2,20,2024-02-07|3,1,5,2024-03-09|4,9,7,2024-03-10|5,,1,2024-04-01"
)


def test_a_finer_source_is_summarized(merge):
    result = merge(customers=CUSTOMERS, orders=ORDERS)
    assert result.frame["id", "orders_rows", "amount_sum"].rows() == [(1, 1, 5), (2, 2, 30.5), (3, 0, None), (9, 1, 7)]
    assert str(result.frame["day_max"][1]) == "2024-02-07"
    assert result.unmatched.filter(reason="no key").select("row", "source_row").rows() == [(None, 5)]


def test_a_coarser_source_is_looked_up(merge):
    result = merge(orders=ORDERS, customers=CUSTOMERS)
    assert result.frame["name"].to_list() == ["Bo", "Bo", "Ann", None, None]
    assert result.unmatched.filter(source="customers").select("row", "source_row").rows() == [(None, 3)]


def test_two_finer_sources_do_not_multiply(merge):
    result = merge(a="cust_id,paid|1,5|1,6|2,7|2,8", b="cust_id,minutes|1,1|1,2|1,3|2,4|2,5")
    assert result.frame["paid", "minutes_sum"].rows() == [(5, 6), (6, 6), (7, 9), (8, 9)]


def test_amounts_in_several_currencies_are_not_summed(merge):
    result = merge(a="cust_id,x|1,a|2,b", b="cust_id,amount,currency|1,5,USD|1,7,EUR|2,3,USD|2,4,USD")
    assert "amount_sum" not in result.frame.columns


def test_a_label_is_looked_up(merge):
    result = merge(
        a="name,region|Ann,North|Bo,South|Cy,north|Di,South|Ed,North", b="Region,manager|North,Kim|South,Lou"
    )
    assert result.frame["manager"].to_list() == ["Kim", "Lou", "Kim", "Lou", "Kim"]


def test_a_key_of_two_parts(merge):
    result = merge(
        a="country,year,gdp|Chad,2020,1|Chad,2021,2|Peru,2020,3|Peru,2021,4",
        b="Year,Country,people|2021,Peru,40|2020,Peru,30|2021,Chad,20|2022,Chad,25",
    )
    assert result.frame["gdp", "people"].rows() == [(1, None), (2, 20), (3, 30), (4, 40), (None, 25)]


def test_an_id_and_a_day(merge):
    result = merge(
        a="store_id,day,sales|1,2024-01-01,5|1,2024-01-02,6|2,2024-01-01,7|2,2024-01-02,8",
        b="Store No,Day,visits|2,Jan 2 2024,80|2,Jan 1 2024,70|1,Jan 1 2024,50|1,Jan 2 2024,60",
    )
    assert result.frame["sales", "visits"].rows() == [(5, 50), (6, 60), (7, 70), (8, 80)]


def test_a_key_found_by_content_alone(merge):
    result = merge(a="login,x|ann@x.org,1|bo@x.org,2|cy@x.org,3", b="contact,y|BO@X.ORG,20|cy@x.org,30|di@x.org,40")
    assert result.frame["x", "y"].rows() == [(1, None), (2, 20), (3, 30), (None, 40)]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("id,name,age|1,Ann Lee,30|2,Bo Chan,41", "ID,Name,Age|3,Cy Diaz,52|4,Di Roy,63"),
        ("order_id,cust_id,amount|1,7,5.5|2,8,6.5", "order_id,cust_id,amount|3,8,7.5|4,7,8.5"),
        (
            "cust_id,day,amount|7,2024-01-01,5|7,2024-01-02,6|8,2024-01-02,2",
            "cust_id,day,amount|7,2024-02-01,7|8,2024-02-02,8",
        ),
        ("length,width,kind|5.1,3.5,a|4.9,3.0,a|6.0,2.2,b", "length,width,kind|5.1,3.5,a|6.3,2.5,b|5.8,2.7,b"),
        (
            "id,name,city|1,Ann Lee,York|2,Bo Chan,Hull|3,Cy Diaz,Ely",
            "id,name,city|1,Di Roy,Bath|2,Ed Fox,Rye|3,Flo Ng,Diss",
        ),
        (
            "name,day,amount|Ann Lee,2024-01-01,5|Bo Chan,2024-01-02,6",
            "name,day,amount|Ann Lee,2024-02-01,7|Cy Diaz,2024-02-02,8",
        ),
        ("day,temp|2024-01-01,5.5|2024-01-02,6.1", "day,temp|2024-01-03,7.0|2024-01-04,5.5"),
    ],
)
def test_parts_of_one_table_are_stacked(merge, a, b):
    result = merge(a=a, b=b)
    assert result.frame.shape == (a.count("|") + b.count("|"), a.split("|")[0].count(",") + 1)
    assert result.conflicts.is_empty()


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("planet,moons|Mars,2|Earth,1|Venus,0", "fruit,price|fig,2|plum,1|pear,3"),
        ("customer_id,name|1,Ann|2,Bo|3,Cy", "product_id,price|1,2.5|2,3.5|3,4.5"),
    ],
)
def test_unrelated_sources_are_refused(merge, a, b):
    with pytest.raises(AssayError, match="--key"):
        merge(a=a, b=b)


@pytest.mark.parametrize("key", ["nummer=ref", "ref=nummer", "NUMMER"])
def test_a_given_key(merge, key):
    result = merge(key=key, a="nummer,x|1,a|2,b", b="ref,y|2,q|1,p")
    assert result.frame.rows() == [(1, "a", "p"), (2, "b", "q")]


def test_a_key_that_is_not_there(merge):
    with pytest.raises(AssayError, match=r'no column "custmer"\. Did you mean "customer"'):
        merge(key="custmer", a="customer,x|1,a", b="customer,y|1,b")


def test_a_source_with_no_rows(merge):
    assert merge(a="id,x|1,a|2,b", b="id,y").frame.rows() == [(1, "a", None), (2, "b", None)]
    assert merge(a="id,y", b="id,x|1,a|2,b").frame.rows() == [(1, None, "a"), (2, None, "b")]


TARGETS = "store_id,month,target|1,2024-01,50|1,2024-02,60|2,2024-01,70|2,2024-02,80"
SALES = "store_id,day,sales|1,2024-01-01,5|1,2024-01-15,6|1,2024-02-03,7|2,2024-01-20,8|2,2024-01-21,9"


def test_days_are_summarized_by_month(merge):
    assert merge(a=TARGETS, b=SALES).frame["target", "sales_sum"].rows() == [(50, 11), (60, 7), (70, 17), (80, None)]
    result = merge(a="date,target|2024-01-01,50|2024-02-01,60", b="date,sales|2024-01-01,5|2024-01-15,6|2024-02-20,8")
    assert result.frame["target", "sales_sum"].rows() == [(50, 11), (60, 8)]


def test_months_are_looked_up_by_day(merge):
    assert merge(a=SALES, b=TARGETS).frame["target"].to_list() == [50, 50, 60, 70, 70]


def test_a_column_that_happens_to_be_unique_is_no_key(merge):
    result = merge(
        a="company,city,x|Acme Works,York,1|Initech,Hull,3", b="company,city,y|ACME WORKS,York,7|Umbrella,Hull,4"
    )
    assert result.frame["x", "y"].rows() == [(1, 7), (3, None), (None, 4)]


def test_a_rival_for_a_key_found_by_content_is_named(merge):
    trips = "origin,dest|York,Hull|York,Bath|York,Diss|Bath,Rye|Bath,Hull|York,York"
    result = merge(a=trips, b="town,county|York,N|Hull,E|Bath,S|Diss,O|Rye,X")
    assert result.frame["county"].to_list() == [*"ESOXEN"]
    assert '--key "origin=town"' in " ".join(result.notes)
