"""Frequent itemsets beside pyfim and rusket, and subgroups beside pysubgroup.

Each side gets its input in memory, in the form that it is quickest with, and must find as many results as assay does.
"""

import time
import warnings

import numpy as np
import polars as pl
from jrip_peer import keel_table
from timing import ASSAY, SHARED, Comparison, Timing, cached, time_call, time_process

import assay


def timed_once(function):
    """For a slow peer that has nothing to compile."""
    start = time.perf_counter()
    result = function()
    seconds = time.perf_counter() - start
    return result, Timing(seconds) if seconds > 1 else time_call(function)


def itemsets(job, baskets, support):
    import fim
    import pandas as pd
    import rusket
    from scipy.sparse import csr_matrix

    ours = time_call(lambda: assay.itemsets(baskets, min_support=support))
    found = assay.itemsets(baskets, min_support=support)
    results, everywhere = found.height, found.filter(support=1).height  # pyfim leaves the latter out.
    del found
    names, codes = np.unique(np.concatenate(baskets), return_inverse=True)
    matrix = csr_matrix((np.ones(len(codes), bool), codes, np.cumsum([0, *map(len, baskets)])))
    marks = pd.DataFrame.sparse.from_spmatrix(matrix, columns=names)
    marks = marks.sparse.to_dense() if len(names) < 1000 else marks
    peers = {
        "pyfim fpgrowth": lambda: len(fim.fpgrowth(baskets, supp=100 * support)) + everywhere,
        "pyfim eclat": lambda: len(fim.eclat(baskets, supp=100 * support)) + everywhere,
        "rusket fpgrowth": lambda: len(rusket.fpgrowth(marks, min_support=support)),
        "rusket eclat": lambda: len(rusket.eclat(marks, min_support=support)),
    }
    if len(names) >= 1000:
        del peers["rusket eclat"]  # With many items it is by far the slowest.
    times = {}
    for name, peer in peers.items():
        theirs, times[name] = timed_once(peer)
        assert theirs == results, f"{name} found {theirs} itemsets, and assay {results}"
    best = min(times, key=lambda name: times[name].seconds)
    others = ", ".join(f"{name} {timing.seconds:.2g} s" for name, timing in times.items() if name != best)
    return Comparison(f"Itemsets, {job}: {results:,} found", ours, best, times[best], 2, others)


def survey(rows, numeric):
    """Labels, of which a few raise the target."""
    chance = np.random.default_rng(0)
    codes = np.column_stack([chance.integers(0, 2 + column % 3, rows) for column in range(14)])
    signal = 0.6 * (codes[:, :4] == 0).all(axis=1) + 0.1 * (codes[:, 4] == 1) + chance.normal(size=rows)
    labels = {f"q{column}": np.array(list("abcd"))[codes[:, column]] for column in range(14)}
    return pl.DataFrame(labels | {"y": signal if numeric else signal > 0.3})


def subgroups(rows, depth, numeric):
    import pysubgroup as ps

    table = survey(rows, numeric)
    frame = table.to_pandas().astype(dict.fromkeys(table.columns[:-1], object))

    def search():
        return assay.subgroups(table, target="y", depth=depth, top=10, overlap=1, quality="zscore")

    target, measure = (
        (ps.NumericTarget("y"), ps.StandardQFNumeric) if numeric else (ps.BinaryTarget("y", True), ps.StandardQF)
    )
    task = ps.SubgroupDiscoveryTask(frame, target, ps.create_selectors(frame, ignore=["y"]), measure(0.5), 10, depth)
    result, peer = timed_once(lambda: ps.DFS(ps.BitSetRepresentation).execute(task))
    ours = time_call(search)
    assert sorted(result.to_dataframe()["size_sg"]) == sorted(search()["size"])
    job = f"Exact top-10 subgroups, {rows:,} × 14, depth {depth}, {'numeric' if numeric else 'binary'} target"
    return Comparison(job, ours, "pysubgroup", peer, 10)


def run(scale):
    warnings.simplefilter("ignore")
    for name, shape, support in [("mushroom", "dense", 0.05), ("retail", "sparse", 0.0005)]:
        lines = (SHARED / "data" / "baskets" / f"{name}.dat").read_text().splitlines()
        lines = (lines * int(scale + 1))[: int(scale * len(lines))]
        yield itemsets(f"{shape} ({name}, {len(lines):,} baskets)", [line.split() for line in lines], support)
        path = cached(f"{name}-{len(lines)}.dat", lambda path, lines=lines: path.write_text("\n".join(lines)))
        command = time_process(ASSAY, "itemsets", path, "--baskets", "--min-support", support, runs=1)
        yield Comparison(f"Itemsets, {shape}, whole process", command)
    for name, support in [("chess", 0.5), ("letter", 0.002)]:
        rows = [[f"{place}={value}" for place, value in enumerate(row)] for row in keel_table(name).rows()]
        yield itemsets(f"dense ({name}, {len(rows):,} baskets)", rows, support)
    yield subgroups(int(3000 * scale), 5, numeric=False)
    yield subgroups(int(3000 * scale), 4, numeric=True)
