"""The Explorer on 1,000,000 × 20, in Chromium: from the command to the first histogram, and from click to drawing."""

import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright
from tables import csv_of, flights
from timing import ASSAY, Comparison, Timing, time_process

INSTANT = Timing(0.2)
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Timed inside the page, from the click to the first frame in which the condition holds.
CLICK = """async ([target, done]) => {
  const start = performance.now(), finished = new Function(`return ${done}`);
  target.click();
  do await new Promise(requestAnimationFrame); while (!finished());
  return (performance.now() - start) / 1000;
}"""


def classed_flights(rows):
    noise = pl.Series(np.random.default_rng(1).normal(0, 10, rows))
    return flights(rows).with_columns(
        late=pl.when(pl.col("arr_delay") + noise > 15).then(pl.lit("yes")).otherwise(pl.lit("no"))
    )


def _click(page, target, done):
    return page.evaluate(CLICK, [target.element_handle(), done])


def _selecting(page):
    for entry in page.locator(".attribute-list .entry").all()[1:]:
        page.evaluate("window.drawn = document.querySelector('.attribute .chart').data")
        yield _click(page, entry, "document.querySelector('.attribute .chart').data !== window.drawn")


def _turning(page, target, times):
    for _ in range(times):
        page.evaluate("window.shown = document.querySelector('.pane tbody').textContent")
        yield _click(page, target, "document.querySelector('.pane tbody').textContent !== window.shown")


def _visit(browser, table):
    """One start of the server in an empty folder, seen by a browser with an empty cache."""
    with tempfile.TemporaryDirectory(dir=table.parent) as folder:
        Path(folder, "table.csv").hardlink_to(table)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        start, command = time.perf_counter(), [ASSAY, "explore", "table.csv", "--no-browser"]
        with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(re.search(r"http\S+", server.stdout.readline())[0])
                page.locator(".attribute .chart .bars").first.wait_for(state="attached")
                times = {"first": [time.perf_counter() - start], "select a column": list(_selecting(page))}
                page.get_by_role("tab", name="Rows").click()
                page.locator(".pane td").first.wait_for()
                times["turn a page"] = list(_turning(page, page.get_by_role("button", name="Next page"), 10))
                times["sort"] = list(_turning(page, page.get_by_title("Sort by distance"), 2))
                times["turn a sorted page"] = list(_turning(page, page.get_by_role("button", name="Next page"), 10))
                return times
            finally:
                page.close()
                server.send_signal(signal.SIGINT)


def run(scale):
    table = csv_of(classed_flights, 1_000_000 * scale)
    profiles, visits = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for _ in range(3):  # In turns, so that both meet the same load.
            profiles.append(time_process(ASSAY, "profile", table, runs=1))
            visits.append(_visit(browser, table))
    profile = sorted(profiles, key=lambda timing: timing.seconds)[1]
    for job in visits[0]:
        times = [seconds for visit in visits for seconds in visit[job]]
        ours, note = Timing(statistics.median(times)), f"slowest of {len(times)}: {max(times):.2g} s"
        if job == "first":
            yield Comparison("Explorer: command to first histogram", ours, "assay profile", profile, 1 / 2, note)
        else:
            yield Comparison(f"Explorer: {job}", ours, "instant", INSTANT, None if job == "sort" else 1, note)
