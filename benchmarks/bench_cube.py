"""The cube beside DuckDB. Both have taken in the same 2,000,000 rows already, as a `Cube` and as a table."""

from datetime import date

import duckdb
import numpy as np
import polars as pl
from timing import Comparison, time_call

import assay

QUARTER = "year(day) AS y, quarter(day) AS q"
JOBS = {
    "sum by quarter and region": (
        {"by": ["day:quarter", "region"], "measure": ["sum(sales)", "count(*)"]},
        f"SELECT {QUARTER}, region, sum(sales), count(*) FROM facts GROUP BY ALL ORDER BY ALL",
    ),
    "roll-up with totals": (
        {"by": ["day:year", "region", "product"], "measure": ["sum(units)", "avg(sales)"], "totals": True},
        "SELECT year(day) AS y, region, product, sum(units), avg(sales) FROM facts "
        "GROUP BY ROLLUP (y, region, product) ORDER BY ALL",
    ),
    "median and distinct count with totals": (
        {"by": ["region", "day:month"], "measure": ["median(sales)", "count(DISTINCT customer_id)"], "totals": True},
        "SELECT region, date_trunc('month', day) AS m, median(sales), count(DISTINCT customer_id) FROM facts "
        "GROUP BY ROLLUP (region, m) ORDER BY ALL",
    ),
    "slice, by product": (
        {"by": ["product"], "measure": ["sum(units * sales)"], "where": "region = 'North'"},
        "SELECT product, sum(units * sales) FROM facts WHERE region = 'North' GROUP BY ALL ORDER BY ALL",
    ),
    "100,000 customers": (
        {"by": ["customer_id"], "measure": ["sum(units)", "max(sales)"]},
        "SELECT customer_id, sum(units), max(sales) FROM facts GROUP BY ALL ORDER BY ALL",
    ),
}


def facts(rows):
    chance = np.random.default_rng(0)
    regions = pl.Series(["North", "South", "East", "West", "Centre", "Islands"])
    products = pl.Series([f"product {number}" for number in range(200)])
    return pl.DataFrame(
        {
            "day": pl.Series(chance.integers(0, 1826, rows) + (date(2020, 1, 1) - date(1970, 1, 1)).days).cast(pl.Date),
            "region": regions[chance.integers(0, len(regions), rows)],
            "product": products[chance.integers(0, len(products), rows)],
            "customer_id": chance.integers(0, 100_000, rows),
            "units": chance.integers(1, 20, rows),
            "sales": chance.lognormal(3, 1, rows).round(2),
        }
    )


def view(cube, by, measure, where=None, totals=False):
    return cube.by(*by).measure(*measure).where(*filter(None, [where])).totals(totals).frame


def run(scale):
    frame, database = facts(int(2_000_000 * scale)), duckdb.connect()
    database.from_arrow(frame.to_arrow()).create("facts")
    cube = assay.Cube(frame)
    for job, (options, sql) in JOBS.items():
        ours, theirs = view(cube, **options), database.sql(sql).pl()
        assert ours.height == theirs.height and np.isclose(ours[:, -1].sum(), theirs[:, -1].sum())
        whole = time_call(lambda options=options: assay.cube(frame, **options), 7)
        yield Comparison(
            f"cube, {frame.height:,} rows: {job}",
            time_call(lambda options=options: view(cube, **options), 7),
            "DuckDB",
            time_call(lambda sql=sql: database.sql(sql).pl(), 7),
            1 / 1.5,
            f"{whole.seconds:.3g} s with taking in the frame",
        )
