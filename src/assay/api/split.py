"""`split`: training and test tables, the same ones that `evaluate` uses."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from assay.api.inputs import read_table
from assay.api.outputs import Output
from assay.api.result import Result
from assay.core.errors import AssayError, UsageError, warn
from assay.core.names import ROW, unguard
from assay.core.progress import task as announced
from assay.core.wording import count
from assay.evaluation.plan import Method, Plan, Splitting
from assay.evaluation.straddling import straddling
from assay.evaluation.target import Target, Task
from assay.io import Data, Loaded, ReadKeywords, write
from assay.io.atomic import replacing_all
from assay.io.documents import read_json
from assay.io.sources import check_output
from assay.recipe.sources import as_table
from assay.report.blocks import Block, Grid, Text

MOST_WRITTEN = 1_000
_RECORD = "splits.json"
_OUR_FILE = re.compile(r"((train|test)(_\d+)?|no_target|rejects)(\.\w+){1,2}")
_KEPT_FORMATS = ("csv", "tsv", "parquet", "jsonl", "json", "arff", "xlsx")


@dataclass(frozen=True, repr=False)
class Splits(Result):
    """A sequence of `(train, test)` frames, whose rows are as they were read. `no_target` holds those left out."""

    table: pl.DataFrame
    no_target: pl.DataFrame
    splitting: Splitting
    warnings: list[str]
    output: Path | None = None
    format: str = "csv"

    def __len__(self) -> int:
        return len(self.splitting.splits)

    def __getitem__(self, number: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        chosen = self.splitting.splits[number]
        return unguard(self.table[chosen.train]), unguard(self.table[chosen.test])

    def __iter__(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        return (self[number] for number in range(len(self)))

    def file_names(self, number: int) -> tuple[str, str]:
        ending = (f"_{number + 1:0{len(str(len(self)))}}" if len(self) > 1 else "") + f".{self.format}"
        return f"train{ending}", f"test{ending}"

    @property
    def sizes(self) -> pl.DataFrame:
        """The number of rows on each side of each split, with their files if they were written."""
        rows = [(n + 1, len(s.train), len(s.test), *self.file_names(n)) for n, s in enumerate(self.splitting.splits)]
        sizes = pl.DataFrame(rows, ["split", "train_rows", "test_rows", "train", "test"], orient="row")
        return sizes if self.output else sizes.drop("train", "test")

    def brief(self) -> list[Block]:
        where = f", into {self.output}" if self.output else ""
        text = f"{count(self.table.height, 'row')}{where}: {self.splitting.description}."
        return [Text(text, "good", "Split"), Grid(self.sizes, most=20)]

    def to_json(self) -> dict[str, Any]:
        rows = {"rows": self.table.height, "rows_without_target": self.no_target.height}
        return {"method": self.splitting.plan.method, **rows, "splits": self.sizes, "warnings": self.warnings}


def split(
    data: Data,
    output: Output = None,
    *,
    target: str | None = None,
    method: Method | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    test_share: float | None = None,
    no_stratify: bool = False,
    group: str | None = None,
    time: str | None = None,
    task: Task | None = None,
    format: str | None = None,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Splits:
    """Split a table by holdout, or by cv if `folds` is given, and with `output` write the splits to that folder.

    >>> train, test = split(pl.DataFrame({"x": range(9), "y": list("aaabbbbbb")}), target="y")[0]
    >>> train.height, test["y"].to_list()
    (6, ['a', 'b', 'b'])
    """
    method = method or ("holdout" if folds is None else "cv")
    plan = Plan(method, folds, repeats, test_share, no_stratify, group, time, seed)
    loaded = read_table(data, read)
    table, classes = as_table(loaded, seed, audit=False), None
    if target is not None:
        settled = Target.of(table, target, task)
        table, classes = settled.table, None if settled.labels is None else settled.truth
    splitting = plan.split(table, classes)
    labelled = loaded.numbered[ROW].is_in(table.frame[ROW].implode())
    no_target, warnings = unguard(loaded.frame.filter(~labelled)), straddling(table, splitting, classes)
    if no_target.height:
        warnings.insert(0, f'{count(no_target.height, "row")} without a value of "{target}": in no split.')
    for warning in warnings:
        warn(warning)
    result = Splits(loaded.frame.filter(labelled), no_target, splitting, warnings)
    if output is not None:
        own = Path(data).suffix[1:].lower() if isinstance(data, str | PathLike) else "parquet"
        format = (format or (own if own in _KEPT_FORMATS else "csv")).removeprefix(".")
        result = replace(result, output=Path(output), format=format)
        _write(result, Path(output), data, loaded)
    return result


def _write(splits: Splits, folder: Path, data: Data, loaded: Loaded) -> None:
    if len(splits) > MOST_WRITTEN:
        raise UsageError(f"that makes {len(splits):,} splits, and at most {MOST_WRITTEN:,} are written. Use fewer.")
    extras = {f"no_target.{splits.format}": splits.no_target, "rejects.csv": loaded.malformed}
    extras = {name: frame for name, frame in extras.items() if frame.height}
    names = [*(name for number in range(len(splits)) for name in splits.file_names(number)), *extras]
    if not _OUR_FILE.fullmatch(names[0]):
        raise UsageError(f'the format is a file ending such as csv or parquet, not "{splits.format}".')
    earlier = _written_before(folder)
    for name in dict.fromkeys([*names, *earlier]):
        check_output(folder / name, [data])
        if (folder / name).exists() and name not in earlier:
            raise AssayError(f"{folder / name} exists, and split did not write it. Choose another folder.")
    everything = [*names, _RECORD]
    with replacing_all(*(folder / n for n in everything)) as paths, announced("Writing", len(splits)) as advance:
        temporary = dict(zip(everything, paths, strict=True))
        for number, one in enumerate(splits.splitting.splits):
            for name, rows in zip(splits.file_names(number), (one.train, one.test), strict=True):
                write(splits.table[rows], temporary[name], loaded.schema)
            advance()
        for name, frame in extras.items():
            write(frame, temporary[name])
        record = {"format": 1, "method": splits.splitting.description, "seed": splits.splitting.plan.seed}
        temporary[_RECORD].write_text(json.dumps(record | {"files": names}, indent=1), "utf-8")
    for name in set(earlier) - set(names):  # Two runs' files are never left mixed.
        (folder / name).unlink(missing_ok=True)


def _written_before(folder: Path) -> list[str]:
    if not (folder / _RECORD).is_file():
        return []
    record = read_json(folder / _RECORD)
    if not isinstance(record, dict) or not isinstance(record.get("files"), list):
        raise AssayError(f"{folder / _RECORD} exists, and split did not write it. Choose another folder.")
    return [name for name in record["files"] if isinstance(name, str) and _OUR_FILE.fullmatch(name)]
