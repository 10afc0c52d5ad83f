from pathlib import Path
from urllib.parse import quote

import pytest

from assay.core.errors import UsageError
from assay.io.database.address import Address, shown


@pytest.mark.parametrize("password", ["s3cret", "p@ss", "a/b", "a:b", "a?b", "a#b", "5/x", "a?x=b", "a b", "a&b=c@d"])
@pytest.mark.parametrize("ending", ["", "?table=t", "?application_name=me@work&table=t"])
def test_a_password_is_found_whatever_it_holds(password, ending):
    url = f"postgresql://ann:{password}@db:5432/shop{ending}"
    assert shown(url) == f"postgresql://ann@db:5432/shop{ending}"
    assert Address.of(url).uri.startswith(f"postgresql://ann:{quote(password, '')}@db:5432/shop")
    assert password not in f"{Address.of(url)} {Address.of(url)!r}"


def test_a_password_among_the_parameters():
    url = "postgresql+psycopg://db:5432/shop?user=ann@work&password=a@b&c&sslmode=require"
    assert shown(url) == "postgresql+psycopg://db:5432/shop?user=ann@work&sslmode=require"
    assert Address.of(url).uri == "postgresql://db:5432/shop?user=ann%40work&password=a%40b%26c&sslmode=require"


@pytest.mark.parametrize(
    ("url", "file"),
    [("sqlite:///a.db", "a.db"), ("sqlite://a.db", "a.db"), ("sqlite:////x/a%20b.db?table=t", "/x/a b.db")],
)
def test_the_file_of_a_sqlite_url(url, file):
    assert Address.of(url).file == Path(file)


@pytest.mark.parametrize("url", ["mysql://ann:s3cret@db/shop", "sqlite:///a.db?tabel=t", "sqlite:///a.db?replace=2"])
def test_what_is_not_understood_is_refused(url):
    with pytest.raises(UsageError) as caught:
        Address.of(url)
    assert "s3cret" not in str(caught.value)


def test_a_complaint_about_usage_shows_no_password(cli):
    done = cli("convert", "a.csv", "postgresql://ann:s3'cret@db/shop")
    assert done.exit_code == 2 and "ann@db" in done.output and "cret" not in done.output
